// A sortable table. In a narrow window its rows become cards, whose cells carry their titles.
/* global byId, element, showInPages */
/* exported showTable, disclosure */

/**
 * A button that opens a row below its own, as wide as the table.
 * @param {(string | Node)[]} label
 * @param {() => Node} renderContent
 */
function disclosure(label, renderContent) {
  const button = element("button", "disclosure", element("span", "", ...label));
  button.ariaExpanded = "false";
  button.addEventListener("click", () => {
    const row = /** @type {HTMLTableRowElement} */ (button.closest("tr"));
    const opens = button.ariaExpanded === "false";
    button.ariaExpanded = String(opens);
    if (!opens) return row.nextElementSibling?.remove();
    const cell = element("td", "", renderContent());
    cell.setAttribute("colspan", String(row.cells.length));
    row.after(element("tr", "opened", cell));
  });
  return button;
}

/**
 * @template Row
 * @param {string} id
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
function showTable(id, rows, columns) {
  if (rows.length === 0) return byId(id).replaceChildren();
  const [body, footer] = [element("tbody", ""), element("div", "")];
  const classes = columns.map((column) =>
    typeof column.value(rows[0]) === "number" ? "number" : "text",
  );
  const render = (/** @type {Row} */ row) => {
    const cells = columns.map((column, i) => {
      const content = column.show?.(row) ?? column.value(row).toLocaleString("en");
      const cell = element("td", classes[i], ...(content === "" ? [] : [content]));
      cell.dataset.title = column.title;
      return cell;
    });
    return element("tr", "", ...cells);
  };

  const headers = columns.map((column, i) => {
    const button = element("button", "", column.title);
    const header = element("th", classes[i], button);
    button.addEventListener("click", () => {
      const descends = header.ariaSort ? header.ariaSort === "ascending" : classes[i] === "number";
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = descends ? "descending" : "ascending";
      const sorted = [...rows].sort(
        (a, b) => compareCells(column.value(a), column.value(b)) * (descends ? -1 : 1),
      );
      showInPages(body, footer, sorted, render);
    });
    return header;
  });
  byId(id).replaceChildren(
    element("table", "", element("thead", "", element("tr", "", ...headers)), body),
    footer,
  );
  showInPages(body, footer, rows, render);
}

// Puts rank 2 before rank 10.
const collator = new Intl.Collator("en", { numeric: true });

/**
 * @param {number | string} a
 * @param {number | string} b
 */
function compareCells(a, b) {
  return typeof a === "number" ? a - Number(b) : collator.compare(a, String(b));
}
