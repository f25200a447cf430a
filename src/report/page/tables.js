// The tables of sites, libraries, devices, processes and pools.
/* global run, element, placeOf, frameList, formatBytes, formatSeconds, chosenScope, sitesIn */
/* global breakable, showTable, disclosure */
/* exported showTables */

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} value
 * @returns {Column<Row>}
 */
function bytesColumn(title, value) {
  return { title, value, show: (row) => formatBytes(value(row)) };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} seconds
 * @returns {Column<Row>}
 */
function timeColumn(title, seconds) {
  return {
    title,
    value: (row) => seconds(row) ?? -1,
    show: (row) => (seconds(row) === null ? "" : formatSeconds(Number(seconds(row)))),
  };
}

/** @type {Column<Site & Usage>[]} */
const countColumns = [
  { title: "Count", value: (site) => site.count },
  { title: "Churn", value: (site) => site.churn },
  timeColumn("Oldest", (site) => (site.count > 0 ? site.age : null)),
];

/** @param {Site & Usage} site */
function siteCell(site) {
  const callers = site.callers.slice(0, 2).map(placeOf);
  if (site.callers.length > callers.length) callers.push("…");
  const label = [element("code", "", ...breakable([placeOf(site.top), ...callers].join(" ← ")))];
  if (site.isGrowing) label.push(element("strong", "growing", " growing"));
  return site.top === null
    ? element("span", "", ...label)
    : disclosure(label, () => element("div", "stack", frameList(site.frames)));
}

/**
 * @param {(Site & Usage)[]} sites
 * @param {Process[]} processes
 */
function showSites(sites, processes) {
  // A ledger has a site's peak on each device, and not when it was.
  const bound = processes.some((process) => process.devices.length > 1) ? ", at most" : "";
  const peakTitle = (processes.length > 1 ? "Peak in one process" : "Peak") + bound;
  showTable("site-table", sites, [
    { title: "Site", value: (site) => placeOf(site.top), show: siteCell },
    {
      title: "Resource",
      value: (site) => `${site.resource}${site.name ? ` '${site.name}'` : ""} (${site.api})`,
    },
    { title: "Library", value: (site) => site.owner },
    bytesColumn("Live", (site) => site.live),
    bytesColumn(peakTitle, (site) => site.peak),
    ...countColumns,
  ]);
}

/**
 * @param {(Site & Usage)[]} sites
 * @param {boolean} isOfSeveral
 */
function showLibraries(sites, isOfSeveral) {
  /** @type {Map<string, Site & Usage>} */
  const owners = new Map();
  for (const site of sites) {
    const sum = owners.get(site.owner) ?? {
      ...site,
      live: 0,
      count: 0,
      atPeak: 0,
      churn: 0,
    };
    sum.live += site.live;
    sum.count += site.count;
    sum.atPeak += site.on_device ? site.atPeak : 0;
    sum.churn += site.churn;
    sum.age = Math.max(sum.age, site.age);
    owners.set(site.owner, sum);
  }
  const peakTitle = isOfSeveral ? "Sum of separate peaks" : "On devices at the peak";
  showTable(
    "library-table",
    [...owners.values()],
    [
      { title: "Library", value: (site) => site.owner },
      bytesColumn("Live", (site) => site.live),
      bytesColumn(peakTitle, (site) => site.atPeak),
      ...countColumns,
    ],
  );
}

/**
 * @param {Process} process
 * @param {number} number The device's, in that process.
 */
function nameOfDevice(process, number) {
  return run.timeline.devices[process.physical_devices[number]]?.total.name ?? `device ${number}`;
}

/** @param {Scope} scope */
function showDevices({ processes, timeline }) {
  const rows = timeline.devices.map(({ device, total }) => {
    const users = processes.filter((one) => Object.values(one.physical_devices).includes(device));
    const [fullest] = users
      .flatMap((one) => one.devices.filter((use) => one.physical_devices[use.device] === device))
      .sort((a, b) => b.used_bytes - a.used_bytes);
    return { ...fullest, total, users: users.length };
  });
  const isShared = rows.some((row) => row.users > 1);
  /** @type {Column<(typeof rows)[0]>} */
  const usersColumn = { title: "Processes", value: (row) => row.users };
  showTable("device-table", rows, [
    { title: "Device", value: (row) => row.total.name },
    ...(isShared ? [usersColumn] : []),
    bytesColumn(isShared ? "Peak together" : "Peak", (row) => row.total.peak_bytes),
    timeColumn("Peak at", (row) => row.total.peak_time),
    bytesColumn("Used", (row) => row.used_bytes),
    bytesColumn("Unattributed", (row) => row.unattributed_bytes),
    bytesColumn("Total", (row) => row.total_bytes),
  ]);
}

/** @param {Process[]} processes */
function showProcesses(processes) {
  showTable("process-table", processes.length > 1 ? processes : [], [
    { title: "Process", value: (process) => process.name },
    { title: "Ending", value: (process) => process.ending },
    bytesColumn("Own peak", (process) => process.timeline.total.peak_bytes),
    timeColumn("Peak at", (process) => process.timeline.total.peak_time),
    bytesColumn("At its end", (process) => process.live_bytes),
    { title: "CUDA calls", value: (process) => process.calls },
  ]);
}

/** @param {Process[]} processes */
function showPools(processes) {
  const rows = processes.flatMap((process) =>
    process.pools.map((pool, index) => {
      const name = pool.default ? "default pool" : `pool ${index + 1}`;
      const user = processes.length > 1 ? `, in ${process.name}` : "";
      return {
        ...pool,
        name: `${name} of ${nameOfDevice(process, pool.device)}${user}`,
      };
    }),
  );
  showTable("pool-table", rows, [
    { title: "Pool", value: (row) => row.name },
    bytesColumn("Reserved", (row) => row.reserved_bytes),
    bytesColumn("Used", (row) => row.used_bytes),
  ]);
}

/** @param {Process[]} processes */
function showFrameworks(processes) {
  const rows = processes.flatMap(({ name, framework_pools: pools }) => {
    if (!pools) return [];
    const whose = pools.frameworks.join(" and ") + (processes.length > 1 ? ` in ${name}` : "");
    return [
      { ...pools.at_peak, name: `${whose}, at the peak of use` },
      { ...pools.live, name: `${whose}, at the end` },
    ];
  });
  showTable("framework-table", rows, [
    { title: "Framework's pool", value: (row) => row.name },
    bytesColumn("In tensors", (row) => row.tensor_bytes),
    bytesColumn("Reserved", (row) => row.reserved_bytes),
    bytesColumn("Outside the pool", (row) => row.outside_bytes),
  ]);
}

function showTables() {
  const scope = chosenScope();
  const sites = sitesIn(scope);
  showSites(sites, scope.processes);
  showLibraries(sites, scope.processes.length > 1);
  showDevices(scope);
  showProcesses(scope.processes);
  showPools(scope.processes);
  showFrameworks(scope.processes);
}
