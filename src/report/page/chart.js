// Draws lines and marks with dygraphs.
/* global run, byId, sizeTicks, timeTicks, labelMarks, Dygraph */
/* exported drawChart, colourOfLine */

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/** @param {number} index */
function colourOfLine(index) {
  const hues = [212, 140, 30, 280, 180, 325, 62, 245, 95];
  const lightness = parseInt(themeColour("--line-lightness")) + (index < hues.length ? 0 : 14);
  return `hsl(${hues[index % hues.length]}, 70%, ${lightness}%)`;
}

/**
 * A time and each line's bytes, for every step and for the end of the last.
 * @param {Line[]} lines
 */
function rowsOf(lines) {
  const rows = Array.from({ length: run.steps + 1 }, (_, step) => [step * run.step]);
  for (const { levels } of lines) {
    let level = 0;
    for (const [step, row] of rows.entries()) {
      if (levels[level + 1]?.[0] === step) level++;
      row.push(levels[level][1]);
    }
  }
  return rows;
}

/**
 * @param {Line[]} lines The first is filled.
 * @param {Mark[]} marks
 * @param {{ drawn: (graph: Dygraph) => void, pointed: (time: number | null) => void }} listener
 */
function drawChart(lines, marks, listener) {
  const valueRange = [0, Math.max(...lines.map((line) => line.peak_bytes), 1) * 1.08];
  const marksInView = (/** @type {Dygraph} */ graph) => {
    const [from, to] = graph.xAxisRange();
    return marks.filter(({ time }) => time >= from && time <= to);
  };
  const colours = Object.fromEntries(
    ["error", "warning", "peak"].map((tone) => [tone, themeColour(`--${tone}`)]),
  );
  const { mousedown, dblclick } = Dygraph.defaultInteractionModel;

  /** @type {ChartOptions} */
  const options = {
    // dygraphs writes labels as HTML, so it is told no names.
    labels: ["time", ...lines.map((_, i) => `line${i}`)],
    labelsDiv: document.createElement("div"),
    colors: lines.map((_, i) => colourOfLine(i)),
    series: { line0: { fillGraph: true, strokeWidth: 2.5 } },
    stepPlot: true,
    strokeWidth: 1.5,
    highlightCircleSize: 0,
    valueRange,
    xRangePad: 4,
    rightGap: 16,
    gridLineColor: themeColour("--line"),
    axisLineColor: themeColour("--faint"),
    axes: {
      // dygraphs moves a wide label at the end away from its tick. The style centres this one.
      x: { ticker: timeTicks, axisLabelWidth: 2 },
      y: { ticker: sizeTicks, axisLabelWidth: 58 },
    },
    // Without its handlers for touch, which would keep a finger from scrolling the page.
    interactionModel: { mousedown, dblclick, willDestroyContextMyself: true },
    underlayCallback: (canvas, area, graph) => {
      for (const { time, tone } of marksInView(graph)) {
        canvas.fillStyle = colours[tone];
        canvas.fillRect(graph.toDomXCoord(time) - 1, area.y, tone === "peak" ? 1 : 2, area.h);
      }
    },
    drawCallback: (graph) => {
      labelMarks(marksInView(graph), (time) => graph.toDomXCoord(time));
      listener.drawn(graph);
    },
    // Only time is zoomed.
    zoomCallback: () => graph.updateOptions({ valueRange }),
    highlightCallback: (_, time) => listener.pointed(time),
    unhighlightCallback: () => listener.pointed(null),
  };
  const graph = new Dygraph(byId("chart"), rowsOf(lines), options);
  return graph;
}
