// The section on memory over time: which lines it has.
/* global run, byId, formatSeconds, chosenScope, marksOf, listMarks, drawChart, Cursor */
/* exported offerDevices, showTimeline */

const mostDeviceLines = 16;

/** @type {Dygraph | null} */
let shownChart = null;

function offerDevices() {
  byId("device").append(
    ...run.timeline.devices.map(({ device, total }) => new Option(total.name, String(device))),
  );
}

/**
 * Leaves only the devices of this timeline to choose from.
 * @param {Timeline} timeline
 */
function chosenDevice({ devices }) {
  const control = byId("device");
  const deviceOf = (/** @type {string} */ value) =>
    devices.find(({ device }) => String(device) === value);
  for (const option of control.querySelectorAll("option")) {
    option.hidden = option.disabled = option.value !== "" && !deviceOf(option.value);
  }
  if (!deviceOf(control.value)) control.value = "";
  byId("device-choice").hidden = devices.length < 2;
  return devices.length === 1 ? devices[0] : deviceOf(control.value);
}

/**
 * A total, and then its parts.
 * @param {Timeline} timeline
 */
function chosenLines(timeline) {
  const { total, devices, on_host } = timeline;
  const device = chosenDevice(timeline);
  if (device) {
    const kinds = device.kinds.length > 1 ? device.kinds : [];
    return [device.total, ...kinds, ...(devices.length === 1 ? on_host : [])];
  }
  if (devices.length === 0) return on_host;
  const parts = devices.length > mostDeviceLines ? [] : devices.map((device) => device.total);
  return [total, ...parts, ...on_host];
}

function showTimeline() {
  const { timeline, findings, processes } = chosenScope();
  const lines = chosenLines(timeline);
  shownChart?.destroy();
  shownChart = null;
  byId("no-memory").hidden = lines.length > 0;
  byId("memory").hidden = lines.length === 0;
  if (lines.length === 0) return;

  byId("resolution").textContent =
    processes.length > 1
      ? "Processes are added up moment by moment. What they held within about " +
        `${formatSeconds(Number((2 * run.step).toPrecision(1)))} of each other may count as held together.`
      : "";
  const marks = marksOf(findings, timeline.devices.length > 0 ? lines[0] : timeline.total);
  const cursor = new Cursor(lines, marks);
  listMarks(marks);
  shownChart = drawChart(lines, marks, cursor);
  byId("plot").onkeydown = (event) => cursor.press(event);
  byId("plot").onblur = () => cursor.pointed(null);
}
