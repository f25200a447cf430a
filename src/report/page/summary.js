// The verdict and the headline figures.
/* global run, byId, element, counted, formatBytes, formatSeconds, chosenScope */
/* exported showSummary, describePeakTime */

/** @param {Line} line */
function describePeakTime(line) {
  return line.peak_time === null ? "" : `about ${formatSeconds(line.peak_time)} into the run`;
}

/**
 * Only a run that was checked to its end is called clean.
 * @param {Scope} scope
 * @param {number} calls
 * @returns {Tile}
 */
function verdictTile(scope, calls) {
  const errors = scope.process
    ? scope.findings.filter((finding) => finding.severity === "error").length
    : run.summary.errors;
  const unfinished = scope.processes.filter((process) => !process.finished);
  let gap = "";
  if (!run.summary.complete) {
    gap = "part of the run was not recorded";
  } else if (unfinished.length === 1) {
    gap = `${unfinished[0].name}: ${unfinished[0].ending}`;
  } else if (unfinished.length > 1) {
    gap = `${counted(unfinished.length, "process")} did not finish`;
  }
  if (errors > 0) {
    const note = gap && `incomplete: ${gap}`;
    return [errors.toLocaleString("en"), errors === 1 ? "error" : "errors", note, "error"];
  }
  if (gap) return ["Incomplete", "no errors so far", gap, "warning"];
  if (calls === 0) return ["Nothing checked", "no CUDA call was seen", "", "warning"];
  return ["0", "errors", "", "good"];
}

/**
 * @param {Scope} scope
 * @returns {Tile}
 */
function leakTile({ process, processes }) {
  // A leak that several processes have is one finding, with one size.
  if (process) return [formatBytes(process.live_bytes), "device memory at its end"];
  const { leaks, leaked_bytes } = run.summary;
  if (leaks === 0 && !processes.some(({ finished }) => finished)) return ["–", "leaks not judged"];
  const note = leaks > 0 && processes.length > 1 ? "by all processes" : "";
  return [formatBytes(leaked_bytes), "leaked", note];
}

/**
 * @param {Timeline} timeline
 * @returns {Tile}
 */
function peakTile({ total, devices }) {
  const notes = [
    total.peak_processes > 1 ? `${total.peak_processes} processes together` : "",
    devices.length > 1 ? `over ${devices.length} devices` : "",
    describePeakTime(total),
  ];
  return [formatBytes(total.peak_bytes), "peak device memory", notes.filter(Boolean).join(", ")];
}

/**
 * @param {Scope} scope
 * @returns {Tile[]} One, for the process that had the most in tensors; or none.
 */
function tensorTiles({ processes }) {
  const users = processes.flatMap(({ name, framework_pools: pools }) =>
    pools ? [{ name, ...pools.at_peak }] : [],
  );
  const [most] = users.sort((a, b) => b.tensor_bytes - a.tensor_bytes);
  if (!most) return [];
  const notes = [
    `${formatBytes(most.reserved_bytes)} reserved`,
    `${formatBytes(most.outside_bytes)} outside the pool`,
    ...(users.length > 1 ? [`in ${most.name}`] : []),
  ];
  return [[formatBytes(most.tensor_bytes), "in tensors at the peak of use", notes.join(", ")]];
}

function showSummary() {
  const scope = chosenScope();
  const { calls } = scope.process ?? run.summary;
  byId("command").textContent = (scope.process ?? run.summary.processes[0])?.command ?? "";
  /** @type {Tile[]} */
  const tiles = [
    verdictTile(scope, calls),
    leakTile(scope),
    peakTile(scope.timeline),
    ...tensorTiles(scope),
    [calls.toLocaleString("en"), calls === 1 ? "CUDA call checked" : "CUDA calls checked"],
  ];
  byId("tiles").replaceChildren(
    ...tiles.map(([figure, caption, note = "", tone = ""]) =>
      element(
        "div",
        `tile ${tone}`,
        ...[element("strong", "", figure), " ", caption, " ", element("small", "", note)],
      ),
    ),
  );
  const lines = [
    (scope.process ? "The whole run: " : "") + run.summary.text,
    ...run.summary.notices,
  ];
  byId("notices").replaceChildren(...lines.map((text) => element("li", "", text)));
}
