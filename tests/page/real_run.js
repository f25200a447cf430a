// usage: node real_run.js HOSTILE_NAME
// Uses the report of a real program, by keyboard where it can.

const assert = require("node:assert/strict");
const { inBrowser, textOf, textsOf, filtered } = require("./browser");
const { checkWidths } = require("./widths");

const [hostileName] = process.argv.slice(2);

const focused = (page) => page.evaluate(() => document.activeElement.textContent);
const count = (page, selector) => page.locator(selector).count();

async function checkFindings(page) {
  assert.equal(await count(page, "img"), 0);
  assert.ok((await textOf(page, "#finding-list")).includes(hostileName));
  assert.ok((await textOf(page, "#finding-list")).includes("cudaFree(block);"));
  assert.match(
    await textOf(page, ".facts"),
    /^in \S*free_twice actor\.cu:\d+ · [\d.]+ m?s into the run$/,
  );
  assert.match(
    await textOf(page, ".finding:not([open]) .facts"),
    /actor\.cu:\d+ · found at the end$/,
  );
  assert.equal(await count(page, ".finding"), 50);
  await page.locator("#finding-list .more").press("Enter");
  assert.ok((await count(page, ".finding")) > 60);
  assert.match(await focused(page), /^#51 /);

  assert.equal(await filtered(page, "free_twice"), "#1");
  assert.equal(await filtered(page, "Error: double-free:"), "#1");
  assert.equal(await filtered(page, "into the run"), "#1");
  assert.equal(await filtered(page, "tests/programs"), "", "a folder is not shown");
  await filtered(page, "");
}

async function checkTabStops(page) {
  await page.getByRole("link", { name: "Memory over time" }).press("Enter");
  const stops = [];
  for (let i = 0; i < 5; i++) {
    await page.keyboard.press("Tab");
    stops.push(
      await page.evaluate(() => document.activeElement.id || document.activeElement.textContent),
    );
  }
  assert.deepEqual(stops, ["plot", "#1 double-free", "moment", "all (1.1 MiB)", "Site"]);
}

async function checkFlameGraph(page) {
  const press = async (key) => {
    await page.keyboard.press(key);
    assert.equal(await count(page, ".box[tabindex='0']"), 1);
    assert.equal(await textOf(page, "#box-in-hand"), await focused(page));
    return focused(page);
  };
  const boxes = await count(page, ".box");
  await page.locator(".box").first().focus();
  assert.match(await press("ArrowDown"), /^main /);
  let [wide, narrow] = [await focused(page), await press("ArrowRight")];
  while (wide === narrow) [wide, narrow] = [await press("ArrowDown"), await press("ArrowRight")];
  assert.match(wide, /\(1\.0 MiB\)$/);
  assert.match(narrow, /\(100\.0 KiB\)$/);
  assert.equal(await press("ArrowLeft"), wide);
  assert.match(await press("ArrowUp"), /\(1\.1 MiB\)$/);
  assert.equal(await press("Home"), "all (1.1 MiB)");

  await page.locator(".box", { hasText: hostileName + " (1.0 MiB)" }).focus();
  assert.ok((await press("Enter")).startsWith(hostileName));
  assert.ok((await count(page, ".box")) < boxes);
  assert.match(await press("Escape"), /^allocate_inlined/);
  await page.getByLabel("Moment").press("ArrowDown");
  assert.equal(await textOf(page, ".box"), "all (1.0 MiB)");
}

async function checkTables(page) {
  await page.locator("#site-table").getByRole("button", { name: "Churn" }).press("Enter");
  assert.match(await textOf(page, "#site-table tbody tr"), /growing.*\|100\|/);
  const site = page.locator("#site-table .disclosure").first();
  await site.press("Enter");
  assert.match(await textOf(page, "#site-table .opened"), /cudaMalloc\(&block, 1024\)/);
  await site.press("Space");
  assert.equal(await count(page, "#site-table .opened"), 0);
  assert.match(await textOf(page, "#pool-table tbody tr"), /\|32\.0 MiB\|64 B$/);
  assert.equal(await count(page, "#device-table tbody tr"), 1);
  assert.deepEqual(await textsOf(page, "#legend .entry"), [
    "device 0: 1.1 MiB",
    "device memory: 1.1 MiB",
    "stream-ordered memory: 64 B",
  ]);
  assert.ok(await page.locator("#process").isHidden());
}

async function checkColourSchemes(page) {
  const colours = () =>
    page.evaluate(() => [
      getComputedStyle(document.body).backgroundColor,
      document.querySelector(".entry").style.cssText,
    ]);
  const [background, line] = await colours();
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForFunction(
    (line) => document.querySelector(".entry").style.cssText !== line,
    line,
  );
  assert.notEqual((await colours())[0], background);
}

inBrowser(async (page, open) => {
  await open("run.html");
  for (const check of [
    checkFindings,
    checkTabStops,
    checkFlameGraph,
    checkTables,
    checkColourSchemes,
  ]) {
    await check(page);
  }
  await filtered(page, "main 1.0");
  await checkWidths(page, "real-run");
});
