// Three ranks, of which two share a GPU for a while: the figures, the choice of one, and Back.

const assert = require("node:assert/strict");
const { inBrowser, textOf, textsOf, filtered, expectFiltered } = require("./browser");
const { checkWidths } = require("./widths");

const rowsOf = (page, table) => textsOf(page, `#${table}-table tbody tr`);

async function checkAllTogether(page) {
  assert.match(
    (await textsOf(page, ".tile"))[2],
    /^500\.0 MiB peak device memory 2 processes together, over 2 devices, about (39\.\d|40) s into the run$/,
  );
  assert.deepEqual(await textsOf(page, "#legend .entry"), [
    "all devices: 500.0 MiB",
    "device 0 of ranks 0-1: 500.0 MiB",
    "device 0 of rank 12: 100.0 MiB",
  ]);
  assert.match((await rowsOf(page, "device"))[0], /^device 0 of ranks 0-1\|2\|500\.0 MiB\|/);
  assert.deepEqual(
    (await rowsOf(page, "process")).map((row) => row.split("|").slice(0, 3).join()),
    ["rank 0,exited,300.0 MiB", "rank 1,exited,400.0 MiB", "rank 12,exited,100.0 MiB"],
  );
  assert.equal(await textOf(page, ".box"), "sum of 3 separate peaks (800.0 MiB)");
  assert.match(await textOf(page, "#separate-peaks"), /at one moment was 500\.0 MiB/);
  assert.match(await textOf(page, "#library-table tr"), /\|Sum of separate peaks\|/);
  assert.match(await textOf(page, "#site-table tr"), /\|Peak in one process\|/);
  assert.match((await rowsOf(page, "site"))[0], /^Model::step .*\|100\.0 MiB\|300\.0 MiB\|1\|3\|/);

  const totals = [];
  await page.locator("#plot").focus();
  for (let i = 0; i < 12; i++) {
    await page.keyboard.press("ArrowRight");
    const total = (await textOf(page, "#legend .entry")).replace("all devices: ", "");
    if (total !== totals.at(-1)) totals.push(total);
  }
  assert.equal(totals.join(), "0 B,300.0 MiB,500.0 MiB,200.0 MiB,0 B,400.0 MiB,0 B,100.0 MiB");
}

async function checkFilter(page) {
  assert.match(
    await textOf(page, ".facts"),
    /first seen 1 min 30 s into the run · 2 times · ranks 0-1$/,
  );
  await expectFiltered(page, {
    "rank 1": "#1",
    "rank 12": "#2",
    "rank 2": "",
    "ranks 0-1": "#1",
    "leak rank 0": "",
  });
  await filtered(page, "");
}

async function expectRankOne(page) {
  assert.equal(await textOf(page, "#process option:checked"), "rank 1");
  assert.match(
    (await textsOf(page, ".tile"))[2],
    /^400\.0 MiB peak device memory about 1 min 10 s into/,
  );
  assert.deepEqual(await textsOf(page, "#legend .entry"), ["device 0 of ranks 0-1: 400.0 MiB"]);
  assert.equal(await textOf(page, ".box"), "all (400.0 MiB)");
  assert.match((await rowsOf(page, "device")).join(), /^device 0 of ranks 0-1\|400\.0 MiB\|[^,]*$/);
  assert.match((await rowsOf(page, "library"))[0], /\|0 B\|400\.0 MiB\|/);
  assert.equal(await textOf(page, "#finding-count"), "1 of 1 in rank 1");
}

async function checkHistory(page) {
  const controls = () =>
    page.evaluate(() =>
      [...document.querySelectorAll("input, select")].map(({ value }) => value).join(),
    );
  const content = async () => (await textsOf(page, "#tiles, #finding-list, #legend, .box")).join();
  await page.locator("#process").selectOption({ label: "rank 1" });
  await expectRankOne(page);
  const rankOne = [await controls(), await content()];

  await page.getByRole("link", { name: "Sites" }).click();
  await page.locator("#process").selectOption({ label: "all together" });
  await page.locator("#severity").selectOption("errors");
  await page.locator("#device").selectOption("device 0 of rank 12");
  await page.locator("#moment").selectOption("end");
  assert.equal(await filtered(page, "leak"), "#2");
  const changed = [await controls(), await content()];

  await page.goto("about:blank");
  await page.goBack();
  assert.deepEqual([await controls(), await content()], changed);
  await page.reload();
  assert.deepEqual([await controls(), await content()], changed);
  await page.goBack();
  await page.waitForFunction(() => document.getElementById("filter").value === "");
  assert.deepEqual([await controls(), await content()], rankOne);
}

inBrowser(async (page, open) => {
  await open("ranks.html");
  await checkAllTogether(page);
  await checkFilter(page);
  await checkWidths(page, "ranks");
  await checkHistory(page);
});
