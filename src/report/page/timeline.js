// Memory over time, drawn by dygraphs.
/* global run, byId, formatBytes, formatSeconds, Dygraph */

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/**
 * @param {CanvasRenderingContext2D} canvas
 * @param {{ y: number, h: number }} area
 * @param {Dygraph} graph
 */
function markErrors(canvas, area, graph) {
  canvas.fillStyle = themeColour("--error");
  for (const { severity, time } of run.findings) {
    if (severity === "error" && time !== null)
      canvas.fillRect(graph.toDomXCoord(time) - 1, area.y, 2, area.h);
  }
}

function drawTimeline() {
  const series = run.series;
  const rows = series[0].bytes.map((_, i) => [
    i * run.step,
    ...series.map(({ bytes }) => bytes[i]),
  ]);
  rows.push([rows.length * run.step, ...rows[rows.length - 1].slice(1)]);
  const hues = [212, 140, 35, 275, 180, 320, 70, 240];
  const peaks = series.map(
    ({ label, bytes }) => `${label} peaks at ${formatBytes(Math.max(...bytes))}`,
  );
  byId("chart").ariaLabel = `Memory over time: ${peaks.join("; ")}`;
  return new Dygraph(byId("chart"), rows, {
    labels: ["time", ...series.map(({ label }) => label)],
    colors: series.map(
      (_, i) => `hsl(${hues[i % hues.length]}, 70%, ${darkScheme.matches ? 65 : 36}%)`,
    ),
    labelsDiv: byId("legend"),
    legend: "always",
    labelsKMG2: true,
    includeZero: true,
    stepPlot: true,
    fillGraph: true,
    strokeWidth: 2,
    xRangePad: 4,
    gridLineColor: themeColour("--line"),
    axisLineColor: themeColour("--faint"),
    underlayCallback: markErrors,
    axes: {
      x: { valueFormatter: formatSeconds, axisLabelFormatter: formatSeconds },
      y: { valueFormatter: formatBytes, axisLabelFormatter: formatBytes, axisLabelWidth: 72 },
    },
  });
}

if (run.series.length === 0) {
  byId("chart").replaceWith("No memory was allocated.");
} else {
  let graph = drawTimeline();
  darkScheme.addEventListener("change", () => {
    graph.destroy();
    graph = drawTimeline();
  });
}
