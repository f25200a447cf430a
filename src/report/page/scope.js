// The part of the run that the page is about: all processes, or the chosen one.
/* global run, byId */
/* exported offerProcesses, chosenScope, sitesIn */

const processes = run.summary.processes.map((process, index) => ({
  ...process,
  ...run.processes[index],
  index,
}));

// A shell that only starts the program is no choice.
const cudaUsers = processes
  .filter((process) => process.used_cuda)
  .sort((a, b) => (a.rank ?? Infinity) - (b.rank ?? Infinity) || a.index - b.index);

function offerProcesses() {
  byId("process").append(...cudaUsers.map(({ name, index }) => new Option(name, String(index))));
  byId("process-choice").hidden = cudaUsers.length < 2;
}

/** @returns {Scope} */
function chosenScope() {
  const choice = byId("process").value;
  const process = choice === "" ? null : processes[Number(choice)];
  const isChosen = (/** @type {Finding} */ finding) =>
    !process || finding.processes.length === 0 || finding.processes.includes(process.index);
  return {
    process,
    processes: process ? [process] : cudaUsers,
    timeline: (process ?? run).timeline,
    findings: run.findings.filter(isChosen),
  };
}

/**
 * The sites, each with what it holds in these processes, largest first.
 * @param {Scope} scope
 */
function sitesIn(scope) {
  /** @type {(Site & Usage)[]} */
  const sites = [];
  for (const site of run.sites) {
    const usages = site.usages.filter(([index]) => !scope.process || index === scope.process.index);
    if (usages.length === 0) continue;
    const sum = { live: 0, count: 0, peak: 0, atPeak: 0, churn: 0, age: 0, isGrowing: false };
    for (const [, live, count, peak, atPeak, churn, age, isGrowing] of usages) {
      sum.live += live;
      sum.count += count;
      sum.atPeak += atPeak;
      sum.churn += churn;
      // The peaks of several processes need not have coincided.
      sum.peak = Math.max(sum.peak, peak);
      sum.age = Math.max(sum.age, age);
      sum.isGrowing ||= isGrowing;
    }
    sites.push({ ...site, ...sum });
  }
  return sites.sort((a, b) => b.live - a.live || b.count - a.count || b.peak - a.peak);
}
