// The flame graph of live device memory. Its boxes are buttons, so it works by keyboard.
/* global run, byId, element, formatBytes */

const rowHeight = 22;
const narrowestShare = 0.004;

/** @param {(site: Site) => number} bytesOf */
function buildBoxes(bytesOf) {
  /** @type {Box} */
  const root = { label: "all", bytes: 0, parent: null, children: new Map() };
  for (const site of run.sites) {
    const bytes = site.on_device ? bytesOf(site) : 0;
    if (bytes === 0) continue;
    root.bytes += bytes;
    let box = root;
    for (const key of [...[...site.frames].reverse(), site.name || site.api]) {
      let child = box.children.get(key);
      if (!child) {
        const label =
          typeof key === "string" ? key : `${run.frames[key].name} ${run.frames[key].place}`;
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

/** @param {Box} focus */
function drawFlame(focus) {
  const graph = byId("flame-graph");
  /** @type {Map<Box, HTMLElement>} */
  const buttons = new Map();
  let rows = 0;

  /** @type {(box: Box, row: number, left: number, share: number) => void} */
  const place = (box, row, left, share) => {
    const text = `${box.label} (${formatBytes(box.bytes)})`;
    const button = element("button", "box", text);
    const hue = [...box.label].reduce((sum, letter) => sum + (letter.codePointAt(0) ?? 0), 0);
    button.title = text;
    button.style.cssText = `top:${row * rowHeight}px;left:${left * 100}%;width:${share * 100}%;--hue:${150 + (hue % 110)}`;
    button.addEventListener("click", () => drawFlame(box)?.focus());
    buttons.set(box, button);
    rows = Math.max(rows, row + 1);
  };

  /** @type {(box: Box, row: number, left: number) => void} */
  const placeTree = (box, row, left) => {
    place(box, row, left, box.bytes / focus.bytes);
    // The box that stands for the rest opens only when it is chosen.
    if (box !== focus && [...box.children.values()][0]?.parent !== box) return;
    for (const child of visibleChildren(box, focus.bytes * narrowestShare)) {
      placeTree(child, row + 1, left);
      left += child.bytes / focus.bytes;
    }
  };

  const ancestors = [];
  for (let box = focus.parent; box; box = box.parent) ancestors.unshift(box);
  ancestors.forEach((box, row) => place(box, row, 0, 1));
  if (focus.bytes > 0) placeTree(focus, ancestors.length, 0);
  graph.replaceChildren(...(focus.bytes > 0 ? buttons.values() : ["No device memory was live."]));
  graph.style.height = `${Math.max(rows, 1) * rowHeight}px`;
  graph.onkeydown = (event) => {
    if (event.key === "Escape" && focus.parent) drawFlame(focus.parent)?.focus();
  };
  return buttons.get(focus);
}

function showFlame() {
  drawFlame(
    buildBoxes(byId("at-peak").checked ? (site) => site.bytes_at_peak : (site) => site.live_bytes),
  );
}

showFlame();
byId("at-peak").addEventListener("change", showFlame);
byId("at-end").addEventListener("change", showFlame);
