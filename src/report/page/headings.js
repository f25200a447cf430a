// The words of a closed finding, which the filter and the timeline's marks use too.
/* global run, counted, formatSeconds, placeOf */
/* exported headingOf, describeTime */

const findingNumbers = new Map(run.findings.map((finding, index) => [finding, index + 1]));
const hasSeveralUsers = run.processes.filter((process) => process.used_cuda).length > 1;

/** @param {Finding} finding */
function describeTime(finding) {
  if (finding.of_rerun) return "in a run with a forced failure";
  if (finding.time === null) return "found at the end";
  const isFirst = finding.repeats > 1 || finding.processes.length > 1;
  return `${isFirst ? "first seen " : ""}${formatSeconds(finding.time)} into the run`;
}

/** @param {Finding} finding */
function describeProcesses(finding) {
  if (finding.ranks) return `${/^\d+$/.test(finding.ranks) ? "rank" : "ranks"} ${finding.ranks}`;
  if (!hasSeveralUsers || finding.processes.length === 0) return "";
  return finding.processes.length > 3
    ? counted(finding.processes.length, "process")
    : finding.processes.map((index) => run.processes[index].name).join(", ");
}

/**
 * Where to look first: pairs of a few words, and a function with its line.
 * @param {Finding} finding
 */
function placesOf(finding) {
  const topOf = (/** @type {string} */ field) =>
    finding.stacks.find((stack) => stack.field === field)?.top ?? null;
  const [inKernel, own] = [topOf("kernel_stack"), topOf("stack")];
  /** @type {[string, number | null][]} */
  const places = [
    ["in kernel", inKernel],
    [inKernel === null ? "in" : "launched from", own],
    ["races with", topOf("raced_with")],
    ["most is held by", own === null ? topOf("holders") : null],
  ];
  return places.filter(([, top]) => top !== null).map(([lead, top]) => [lead, placeOf(top)]);
}

/** @param {Finding} finding */
function headingOf(finding) {
  return {
    number: `#${findingNumbers.get(finding)}`,
    title: `${finding.severity}: ${finding.kind}:`,
    badge: finding.reachable === null ? "" : finding.reachable ? "reachable" : "lost",
    places: placesOf(finding),
    circumstances: [
      describeTime(finding),
      finding.repeats > 1 ? counted(finding.repeats, "time") : "",
      describeProcesses(finding),
    ].filter(Boolean),
  };
}
