// The headline figures, and the findings with their filter.
/* global run, byId, element, formatBytes, frameList, showInPages */

function showSummary() {
  const summary = run.summary;
  const isClean = summary.errors === 0 && summary.complete && summary.calls > 0;
  const verdict = summary.errors > 0 ? "error" : isClean ? "good" : "";
  byId("command").textContent = summary.processes[0]?.command ?? "";
  byId("tiles").append(
    ...[
      [summary.errors.toLocaleString("en"), summary.errors === 1 ? "error" : "errors", verdict],
      [formatBytes(summary.leaked_bytes), "leaked", ""],
      [formatBytes(summary.peak_bytes), "peak device memory", ""],
      [summary.calls.toLocaleString("en"), "CUDA calls checked", ""],
    ].map(([figure, caption, tone]) =>
      element("div", `tile ${tone}`, element("strong", "", figure), caption),
    ),
  );
  byId("notices").append(
    ...[summary.text, ...summary.notices].map((text) => element("li", "", text)),
  );
}

/**
 * @param {Finding} finding
 * @param {number} index
 */
function renderFinding(finding, index) {
  const repeats = finding.repeats > 1 ? ` (${finding.repeats} times)` : "";
  const title = element("strong", "kind", `${finding.severity}: ${finding.kind}: `);
  const card = element(
    "details",
    `finding ${finding.severity}`,
    element("summary", "", title, finding.message + repeats),
  );
  card.toggleAttribute("open", index < 3 && finding.severity !== "note");
  if (finding.ranks) card.append(element("p", "", `Ranks: ${finding.ranks}`));
  for (const stack of finding.stacks)
    card.append(element("h3", "", stack.title), frameList(stack.frames));
  if (finding.fix) card.append(element("p", "fix", element("strong", "", "Fix: "), finding.fix));
  return card;
}

/**
 * @param {Finding} finding
 * @param {string} word In lower case.
 */
function mentions(finding, word) {
  const has = (/** @type {string} */ text) => text.toLowerCase().includes(word);
  const inFrame = (/** @type {number} */ index) => Object.values(run.frames[index]).some(has);
  return (
    has(finding.kind) ||
    has(finding.message) ||
    finding.stacks.some((stack) => stack.frames.some(inFrame))
  );
}

function showFindings() {
  const words = byId("finding-filter").value.toLowerCase().split(" ").filter(Boolean);
  const severity = byId("finding-severity").value;
  const chosen = run.findings.filter(
    (finding) =>
      (!severity || finding.severity === severity) &&
      words.every((word) => mentions(finding, word)),
  );
  const [list, footer] = [element("div", ""), element("div", "")];
  byId("finding-list").replaceChildren(list, footer);
  byId("finding-count").textContent = `${chosen.length} of ${run.findings.length}`;
  showInPages(list, footer, chosen, renderFinding);
}

showSummary();
showFindings();
byId("finding-filter").addEventListener("input", showFindings);
byId("finding-severity").addEventListener("change", showFindings);
