// The sortable tables: sites, libraries, devices and pools.
/* global run, byId, element, formatBytes, formatSeconds, frameList, showInPages */

/**
 * @template Row
 * @param {string} id
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
function showTable(id, rows, columns) {
  if (rows.length === 0) return;
  const [body, footer] = [element("tbody", ""), element("div", "")];
  const classes = columns.map((column) =>
    typeof column.value(rows[0]) === "number" ? "number" : "",
  );
  const render = (/** @type {Row} */ row) =>
    element(
      "tr",
      "",
      ...columns.map((column, i) =>
        element("td", classes[i], column.show?.(row) ?? column.value(row).toLocaleString("en")),
      ),
    );

  const headers = columns.map((column, i) => {
    const button = element("button", "", column.title);
    const header = element("th", classes[i], button);
    button.addEventListener("click", () => {
      const descends = header.ariaSort ? header.ariaSort === "ascending" : classes[i] === "number";
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = descends ? "descending" : "ascending";
      const order = (/** @type {Row} */ a, /** @type {Row} */ b) =>
        Number(column.value(a) > column.value(b)) - Number(column.value(a) < column.value(b));
      showInPages(
        body,
        footer,
        [...rows].sort((a, b) => (descends ? order(b, a) : order(a, b))),
        render,
      );
    });
    return header;
  });
  byId(id).append(
    element("table", "", element("thead", "", element("tr", "", ...headers)), body),
    footer,
  );
  showInPages(body, footer, rows, render);
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} value
 * @returns {Column<Row>}
 */
function bytesColumn(title, value) {
  return { title, value, show: (row) => formatBytes(value(row)) };
}

/** @param {Site} site */
function placeOf(site) {
  return site.top === null
    ? "an unrecorded place"
    : `${run.frames[site.top].name} ${run.frames[site.top].place}`;
}

/** @param {Site} site */
function siteCell(site) {
  const summary = element("summary", "", element("code", "", placeOf(site)));
  if (site.growing) summary.append(element("strong", "growing", " growing"));
  return element("details", "", summary, frameList(site.frames));
}

function sumByOwner() {
  /** @type {Map<string, Site>} */
  const owners = new Map();
  for (const site of run.sites) {
    const sum = owners.get(site.owner);
    if (!sum) {
      owners.set(site.owner, { ...site });
      continue;
    }
    sum.live_bytes += site.live_bytes;
    sum.live_count += site.live_count;
    sum.bytes_at_peak += site.bytes_at_peak;
    sum.total_count += site.total_count;
    sum.age = Math.max(sum.age, site.age);
  }
  return [...owners.values()];
}

/** @type {Column<Site>[]} */
const figureColumns = [
  { title: "Count", value: (site) => site.live_count },
  { title: "Churn", value: (site) => site.total_count },
  {
    title: "Oldest",
    value: (site) => site.age,
    show: (site) => (site.live_count > 0 ? formatSeconds(site.age) : ""),
  },
];

showTable("site-table", run.sites, [
  { title: "Site", value: placeOf, show: siteCell },
  {
    title: "Resource",
    value: (site) => `${site.resource}${site.name ? ` '${site.name}'` : ""} (${site.api})`,
  },
  { title: "Library", value: (site) => site.owner },
  bytesColumn("Live", (site) => site.live_bytes),
  bytesColumn("Peak", (site) => site.peak_bytes),
  ...figureColumns,
]);

showTable("library-table", sumByOwner(), [
  { title: "Library", value: (site) => site.owner },
  bytesColumn("Live", (site) => site.live_bytes),
  bytesColumn("At the peak", (site) => site.bytes_at_peak),
  ...figureColumns,
]);

/** @param {Process} process */
function nameOfProcess(process) {
  return process.rank === null ? `process ${process.pid}` : `rank ${process.rank}`;
}

showTable(
  "device-table",
  run.summary.processes.flatMap((process) =>
    process.devices.map((device) => ({ process, ...device })),
  ),
  [
    { title: "Device", value: (row) => `GPU ${row.device}, ${nameOfProcess(row.process)}` },
    bytesColumn("Tracked peak", (row) => row.peak_bytes),
    bytesColumn("Used", (row) => row.used_bytes),
    bytesColumn("Unattributed", (row) => row.unattributed_bytes),
    bytesColumn("Total", (row) => row.total_bytes),
  ],
);

showTable(
  "pool-table",
  run.summary.processes.flatMap((process) =>
    process.pools.map((pool, index) => ({ process, index, ...pool })),
  ),
  [
    {
      title: "Pool",
      value: (row) =>
        `${row.default ? "default pool" : `pool ${row.index + 1}`} of GPU ${row.device}, ${nameOfProcess(row.process)}`,
    },
    bytesColumn("Reserved", (row) => row.reserved_bytes),
    bytesColumn("Used", (row) => row.used_bytes),
  ],
);
