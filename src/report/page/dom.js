// Building elements. Text only ever enters the page as text nodes.
/* exported run, byId, element, breakable, placeOf, frameList, showInPages */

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

/**
 * Lets a long C++ name wrap between its parts.
 * @param {string} name
 */
function breakable(name) {
  return name.split(/(?<=::|<)/).flatMap((part) => [part, element("wbr", "")]);
}

/**
 * "Model::load model.cu:41"
 * @param {number | null} index
 */
function placeOf(index) {
  if (index === null) return "an unrecorded place";
  return `${run.frames[index].short_name} ${run.frames[index].place}`.trim();
}

/** @param {number[]} indexes */
function frameList(indexes) {
  const list = element("ol", "frames");
  for (const frame of indexes.map((index) => run.frames[index])) {
    const place = element("span", "place", frame.place);
    place.title = frame.path;
    const name = element("span", "function", ...breakable(frame.name || "?"));
    list.append(element("li", "", name, " ", place, " ", element("span", "source", frame.source)));
  }
  return list;
}

/**
 * Shows a long list a page at a time, which keeps the page quick with 10,000 entries.
 * @template Item
 * @param {HTMLElement} list Is filled with the items.
 * @param {HTMLElement} footer Holds the button for more.
 * @param {Item[]} items
 * @param {(item: Item, index: number) => HTMLElement} render
 */
function showInPages(list, footer, items, render, pageSize = 50) {
  const more = element("button", "more");
  let shown = 0;
  const showMore = () => {
    const added = items.slice(shown, shown + pageSize).map((item, i) => render(item, shown + i));
    shown += added.length;
    list.append(...added);
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    more.hidden = shown === items.length;
    return added[0];
  };
  // Reading goes on at the first new item, which is above the button.
  more.addEventListener("click", () => {
    const first = showMore();
    const control = /** @type {HTMLElement | null} */ (first.querySelector("summary, button, a"));
    if (!control) first.tabIndex = -1;
    (control ?? first).focus();
  });
  list.replaceChildren();
  footer.replaceChildren(more);
  showMore();
}
