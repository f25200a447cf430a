// The moments that the timeline marks: the peak, and each error or warning that has a time.
/* global byId, element, showInPages, formatBytes, describePeakTime, describeTime, headingOf */
/* global breakable, goToFinding */
/* exported marksOf, listMarks, labelMarks */

/**
 * In order of time.
 * @param {Finding[]} findings
 * @param {Line} line The one whose peak is meant.
 */
function marksOf(findings, line) {
  /** @type {Mark[]} */
  const marks = [];
  if (line.peak_time !== null) {
    const text = `${formatBytes(line.peak_bytes)} on ${line.name}, ${describePeakTime(line)}`;
    marks.push({ time: line.peak_time, tone: "peak", name: "peak", text });
  }
  for (const finding of findings) {
    if (finding.time === null || finding.severity === "note") continue;
    const { number, places } = headingOf(finding);
    marks.push({
      time: finding.time,
      tone: finding.severity,
      name: `${number} ${finding.kind}`,
      text: [...places.slice(0, 1).map((place) => place.join(" ")), describeTime(finding)].join(
        ", ",
      ),
      finding,
    });
  }
  return marks.sort((a, b) => a.time - b.time);
}

/** @param {Mark} mark */
function renderMark({ tone, name, text, finding }) {
  const title = element(finding ? "a" : "strong", "kind", name);
  if (finding) {
    title.setAttribute("href", "#findings");
    title.addEventListener("click", (event) => {
      event.preventDefault();
      goToFinding(finding);
    });
  }
  return element("li", tone, title, " ", ...breakable(text));
}

/** @param {Mark[]} marks */
function listMarks(marks) {
  const peakFirst = [...marks].sort((a, b) => Number(!!a.finding) - Number(!!b.finding));
  showInPages(byId("mark-list"), byId("more-marks"), peakFirst, renderMark, 8);
}

/**
 * Names the marks above the chart: the peak in one row, and findings in another. One with little
 * room has only its number, and those with none are counted in the name before them.
 * @param {Mark[]} marks Those in view.
 * @param {(time: number) => number} pixelOf
 */
function labelMarks(marks, pixelOf) {
  const strip = byId("mark-names");
  const stripWidth = strip.clientWidth;
  strip.replaceChildren();
  /** @type {{ label: HTMLElement, name: string, right: number, more: number } | undefined} */
  let last;
  for (const { time, tone, name, finding } of marks) {
    const pixel = pixelOf(time);
    const placings = [name, name.split(" ")[0]].map((text) => {
      // With room for a count.
      const width = (text.length + (finding ? 4 : 1)) * 7.5;
      const isFlipped = pixel + width > stripWidth;
      return { text, width, isFlipped, left: isFlipped ? pixel - width : pixel };
    });
    const placing = placings.find(({ left }) => left >= (finding && last ? last.right : 0));
    if (!placing) {
      if (last) last.label.textContent = `${last.name} +${++last.more}`;
      continue;
    }
    const { text, width, isFlipped, left } = placing;
    const label = element("span", `${tone} ${isFlipped ? "flipped" : ""}`, text);
    if (isFlipped) label.style.right = `${stripWidth - pixel - 1}px`;
    else label.style.left = `${left - 1}px`;
    strip.append(label);
    if (finding) last = { label, name: text, right: left + width, more: 0 };
  }
}
