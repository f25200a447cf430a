// The flame graph of live device memory. It is one stop for Tab, and the arrows move within it.
/* global byId, element, counted, formatBytes, placeOf, chosenScope, sitesIn */
/* exported showFlame */

const rowHeight = 24;
const narrowestShare = 0.004;

/**
 * @param {string} label Of the root.
 * @param {(Site & Usage)[]} sites
 * @param {"atPeak" | "live"} figure
 */
function buildBoxes(label, sites, figure) {
  /** @type {Box} */
  const root = { label, bytes: 0, parent: null, children: new Map() };
  for (const site of sites) {
    const bytes = site.on_device ? site[figure] : 0;
    if (bytes === 0) continue;
    root.bytes += bytes;
    let box = root;
    for (const key of [...[...site.frames].reverse(), site.name || site.api]) {
      let child = box.children.get(key);
      if (!child) {
        const label = typeof key === "string" ? key : placeOf(key);
        child = { label, bytes: 0, parent: box, children: new Map() };
        box.children.set(key, child);
      }
      child.bytes += bytes;
      box = child;
    }
  }
  return root;
}

/**
 * The children that are wide enough to see, and one box that stands for the rest.
 * @param {Box} box
 * @param {number} leastBytes
 */
function visibleChildren(box, leastBytes) {
  const children = [...box.children].sort((a, b) => b[1].bytes - a[1].bytes);
  const wide = children.filter(
    ([, child], i) => child.bytes >= leastBytes || (i < 20 && box.bytes > 200 * leastBytes),
  );
  const rest = children.slice(wide.length);
  const bytes = rest.reduce((sum, [, child]) => sum + child.bytes, 0);
  const others = { label: `${rest.length} smaller`, bytes, parent: box, children: new Map(rest) };
  return [...wide.map(([, child]) => child), ...(bytes >= leastBytes ? [others] : [])];
}

/**
 * The callers of `zoomed`, and then it and what it calls. Each row's boxes come from left to right.
 * @param {Box} zoomed
 */
function layOut(zoomed) {
  /** @type {PlacedBox[]} */
  const placed = [];
  for (let box = zoomed.parent; box; box = box.parent) {
    placed.unshift({ box, row: 0, left: 0, share: 1 });
  }
  placed.forEach((caller, row) => (caller.row = row));

  /** @type {(box: Box, row: number, left: number) => void} */
  const placeTree = (box, row, left) => {
    placed.push({ box, row, left, share: box.bytes / zoomed.bytes });
    // The box that stands for the rest opens only when it is chosen.
    if (box !== zoomed && box.children.values().next().value?.parent !== box) return;
    for (const child of visibleChildren(box, zoomed.bytes * narrowestShare)) {
      placeTree(child, row + 1, left);
      left += child.bytes / zoomed.bytes;
    }
  };
  placeTree(zoomed, placed.length, 0);
  return placed;
}

/**
 * The index of the box to which a key leads: -1 if there is none, undefined for another key.
 * @param {PlacedBox[]} placed
 * @param {number} from
 * @param {string} key
 */
function boxAfterKey(placed, from, key) {
  const { row } = placed[from];
  const rowsBefore = placed.slice(0, from).map((other) => other.row);
  return {
    ArrowUp: rowsBefore.lastIndexOf(row - 1),
    ArrowDown: placed[from + 1]?.row === row + 1 ? from + 1 : -1,
    ArrowLeft: rowsBefore.lastIndexOf(row),
    ArrowRight: placed.findIndex((other, i) => i > from && other.row === row),
    Home: 0,
  }[key];
}

/**
 * @param {Box} zoomed
 * @returns {HTMLElement} Its button.
 */
function drawFlame(zoomed) {
  const placed = layOut(zoomed);
  let current = placed.findIndex(({ box }) => box === zoomed);
  const buttons = placed.map(({ box, row, left, share }, index) => {
    const text = `${box.label} (${formatBytes(box.bytes)})`;
    const button = element("button", "box", text);
    const hue = [...box.label].reduce((sum, letter) => sum + (letter.codePointAt(0) ?? 0), 0);
    const readOut = () => (byId("box-in-hand").textContent = text);
    button.title = text;
    button.tabIndex = index === current ? 0 : -1;
    button.style.cssText = `top:${row * rowHeight}px;left:${left * 100}%;width:${share * 100}%;--hue:${150 + (hue % 110)}`;
    button.addEventListener("click", () => drawFlame(box).focus());
    button.addEventListener("pointerenter", readOut);
    button.addEventListener("focus", () => {
      buttons[current].tabIndex = -1;
      buttons[(current = index)].tabIndex = 0;
      readOut();
    });
    return button;
  });

  const graph = byId("flame-graph");
  graph.replaceChildren(...buttons);
  graph.style.height = `${placed.reduce((rows, { row }) => Math.max(rows, row + 1), 0) * rowHeight}px`;
  graph.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape" && zoomed.parent) drawFlame(zoomed.parent).focus();
    const next = boxAfterKey(placed, current, event.key);
    if (next === undefined) return;
    event.preventDefault();
    buttons[next]?.focus();
  };
  return buttons[current];
}

function showFlame() {
  const scope = chosenScope();
  const holders = scope.processes.filter((process) => process.peak_bytes > 0).length;
  const isAtPeak = byId("moment").value === "peak";
  // A ledger knows who held what at its own process's peak, and at no other moment.
  const isSum = holders > 1;
  const label = isSum ? `sum of ${counted(holders, `separate ${byId("moment").value}`)}` : "all";
  const root = buildBoxes(label, sitesIn(scope), isAtPeak ? "atPeak" : "live");
  for (const option of byId("moment").querySelectorAll("option")) {
    option.text = isSum ? `at each process's own ${option.value}` : `at the ${option.value}`;
  }
  byId("separate-peaks").textContent =
    isSum && isAtPeak
      ? "These peaks need not have coincided: the most held at one moment was " +
        `${formatBytes(scope.timeline.total.peak_bytes)}. Choose a process to see one moment.`
      : "";
  byId("box-in-hand").textContent = root.bytes > 0 ? "" : "No device memory was live.";
  byId("flame-graph").hidden = root.bytes === 0;
  byId("flame-graph").replaceChildren();
  if (root.bytes > 0) drawFlame(root);
}
