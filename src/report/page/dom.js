// Building elements. Text only ever enters the page as text nodes.
/* exported run, byId, element, formatBytes, formatSeconds, frameList, showInPages */

/** @type {Run} */
const run = JSON.parse(byId("data").textContent ?? "");

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(string | Node)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {number} bytes */
function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; bytes >= 1023.95 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit === 0 ? 0 : 1)} ${units[unit]}`;
}

/** @param {number} seconds */
function formatSeconds(seconds) {
  if (seconds < 1) return `${Number((seconds * 1000).toPrecision(3))} ms`;
  return seconds < 600 ? `${Number(seconds.toPrecision(3))} s` : `${Math.round(seconds / 60)} min`;
}

/** @param {number[]} indexes */
function frameList(indexes) {
  const list = element("div", "frames");
  for (const frame of indexes.map((index) => run.frames[index])) {
    const place = element("span", "place", frame.place);
    place.title = frame.path;
    list.append(element("span", "", frame.name || "?"), place, element("span", "", frame.source));
  }
  return list;
}

/**
 * Shows a long list a page at a time, which keeps the page quick with 10,000 entries.
 * @template Item
 * @param {HTMLElement} list Is filled with the items.
 * @param {HTMLElement} footer Holds the button for more.
 * @param {Item[]} items
 * @param {(item: Item, index: number) => Node} render
 */
function showInPages(list, footer, items, render) {
  const pageSize = 50;
  const more = element("button", "more");
  const showMore = () => {
    const shown = list.childElementCount;
    list.append(...items.slice(shown, shown + pageSize).map((item, i) => render(item, shown + i)));
    more.textContent = `Show more (${items.length - list.childElementCount} left)`;
    more.hidden = list.childElementCount === items.length;
  };
  more.addEventListener("click", showMore);
  list.replaceChildren();
  footer.replaceChildren(more);
  showMore();
}
