// What the reader has chosen. The controls hold it, the page is drawn from them, and each entry of
// the browser's history has a copy, so that Back and reloading keep the two in step.
/* global byId */
/* exported whenChosen, choose, followChoices */

const controlIds = ["process", "filter", "severity", "device", "moment"];

/** @type {{ ids: string[], draw: () => void }[]} */
const drawers = [];

/** @type {Choices} */
let drawnChoices = {};

/**
 * @param {string[]} ids Of the controls that `draw` reads.
 * @param {() => void} draw
 */
function whenChosen(ids, draw) {
  drawers.push({ ids, draw });
}

/** @returns {Choices} */
function readControls() {
  return Object.fromEntries(controlIds.map((id) => [id, byId(id).value]));
}

/** @param {Choices} choices For the controls that are to change. */
function choose(choices) {
  for (const id of controlIds.filter((id) => id in choices)) {
    const control = /** @type {HTMLElement & { value: string }} */ (byId(id));
    control.value = choices[id];
    // The file may have been written again, for another run.
    if (control instanceof HTMLSelectElement && control.selectedIndex < 0) {
      control.selectedIndex = 0;
    }
  }
  for (const { ids, draw } of drawers) {
    if (ids.some((id) => byId(id).value !== drawnChoices[id])) draw();
  }
  drawnChoices = readControls();
  history.replaceState(drawnChoices, "");
}

function followChoices() {
  for (const id of controlIds) byId(id).addEventListener("input", () => choose({}));
  // A link within the page makes an entry without a state, which takes over the present one.
  const restore = () => choose(history.state ?? {});
  addEventListener("popstate", restore);
  addEventListener("pageshow", restore);
  restore();
}
