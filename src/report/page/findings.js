// The list of findings.
/* global run, byId, element, frameList, showInPages, choose, chosenScope, headingOf */
/* global breakable, filterFor, sideTitles */
/* exported showFindings, goToFinding */

// The stacks of each operation of a race, in the order of `sideTitles`.
const sideFields = [
  ["raced_with", "raced_launched_at", "raced_stream_made_at"],
  ["kernel_stack", "stack", "launched_at", "stream_made_at"],
];

/** @param {TitledStack} stack */
function renderStack(stack) {
  const title = element("h4", "", stack.title);
  if (stack.field === "kernel_stack") title.classList.add("on-gpu");
  return element("div", `stack ${stack.field}`, title, frameList(stack.frames));
}

/** @param {TitledStack[]} stacks */
function renderStacks(stacks) {
  if (!stacks.some((stack) => stack.field === "raced_with")) return stacks.map(renderStack);
  // Under a heading of its own, the earlier operation is told like the later one.
  const later = stacks.find((stack) => stack.field === "stack");
  const titled = stacks.map((stack) =>
    stack.field === "raced_with" && later ? { ...stack, title: later.title } : stack,
  );
  const sides = sideFields.map((fields, i) =>
    element(
      "div",
      "side",
      element("h3", "", sideTitles[i]),
      ...titled.filter((stack) => fields.includes(stack.field)).map(renderStack),
    ),
  );
  const others = stacks.filter((stack) => !sideFields.flat().includes(stack.field));
  return [element("div", "sides", ...sides), ...others.map(renderStack)];
}

/** @param {Finding} finding */
function renderHeading(finding) {
  const { number, title, badge, places, circumstances } = headingOf(finding);
  const facts = [
    ...places.map(([lead, place]) =>
      element("span", "", `${lead} `, element("code", "", ...breakable(place))),
    ),
    ...circumstances.map((text) => element("span", "", text)),
  ];
  return element(
    "summary",
    "",
    ...[element("span", "serial", number), " ", element("strong", "kind", title), " "],
    ...(badge ? [element("span", `badge ${badge}`, badge), " "] : []),
    finding.message,
    element("span", "facts", ...facts.flatMap((fact, i) => [i === 0 ? " " : " · ", fact])),
  );
}

/**
 * @param {Finding} finding
 * @param {number} index
 */
function renderFinding(finding, index) {
  const card = element(
    "details",
    `finding ${finding.severity}`,
    renderHeading(finding),
    ...renderStacks(finding.stacks),
  );
  card.toggleAttribute("open", index < 3 && finding.severity !== "note");
  if (finding.fix) card.append(element("p", "fix", element("strong", "", "Fix: "), finding.fix));
  return card;
}

function showFindings() {
  const { process, findings } = chosenScope();
  const severity = byId("severity").value;
  const chosen = findings
    .filter((finding) => !severity || finding.severity === severity)
    .filter(filterFor(byId("filter").value));
  const [list, footer] = [element("div", ""), element("div", "")];
  byId("finding-list").replaceChildren(list, footer);
  byId("finding-count").textContent =
    `${chosen.length} of ${findings.length}${process ? ` in ${process.name}` : ""}`;
  byId("shared-findings").hidden = !process || chosen.every((one) => one.processes.length === 1);
  showInPages(list, footer, chosen, renderFinding);
}

/**
 * Shows it alone. Back returns to where the reader was.
 * @param {Finding} finding
 */
function goToFinding(finding) {
  history.pushState(null, "", "#findings");
  choose({ filter: `#${run.findings.indexOf(finding) + 1}`, severity: "" });
  byId("findings").scrollIntoView();
  byId("finding-list").querySelector("summary")?.focus();
}
