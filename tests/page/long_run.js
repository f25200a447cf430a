// A day on eight devices: the timeline's axes, marks and keys.
/* global timeTicks, sizeTicks */

const assert = require("node:assert/strict");
const { inBrowser, textOf, textsOf } = require("./browser");
const { checkWidths } = require("./widths");

const timeLabels = (page) => textsOf(page, ".dygraph-axis-label-x");

// A label must say its value exactly, in few digits: a few more once it is zoomed.
function checkTicks(ticks, units, what) {
  assert.ok(ticks.length >= 1, what);
  assert.equal(new Set(ticks.map(({ label }) => label)).size, ticks.length, what);
  for (const { v, label } of ticks) {
    const parts = [...label.matchAll(/([\d.]+) (\w+)/g)];
    const said = parts.reduce((sum, [, amount, unit]) => sum + amount * units[unit], 0);
    assert.ok(Math.abs(said - v) <= v * 1e-12, `${what}: '${label}' at ${v}`);
    const round = ticks[0].v === 0 ? /^0*\d{1,3}0*$/ : /^0*\d{1,5}0*$/;
    for (const [, amount] of parts) assert.match(amount.replace(".", ""), round, what);
  }
}

async function checkTicksOfAnyRun(page) {
  const cases = await page.evaluate(() => {
    const [times, sizes] = [[], []];
    for (const pixels of [280, 1160]) {
      for (let end = 1e-4; end < 3 * 86400; end *= 1.37) {
        // The whole run, and the closest zoom.
        for (const from of [0, (end * 63) / 64]) {
          times.push([timeTicks(from, end, pixels), `${from} to ${end} s in ${pixels} px`]);
        }
      }
    }
    for (let top = 1.08; top < 2 ** 45; top *= 1.37)
      sizes.push([sizeTicks(0, top, 220), `${top} B`]);
    return { times, sizes };
  });
  const sizeUnits = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 };
  for (const [ticks, what] of cases.sizes) checkTicks(ticks, sizeUnits, what);
  for (const [ticks, what] of cases.times) {
    if (ticks.length === 0 && !what.startsWith("0 ")) continue;
    checkTicks(ticks, { ms: 1e-3, s: 1, min: 60, h: 3600 }, what);
  }
}

async function checkMarks(page) {
  assert.match(
    (await textsOf(page, ".tile"))[2],
    /^138\.0 GiB .* over 8 devices, about 1 h 5\d min into/,
  );
  assert.equal((await textsOf(page, "#legend .entry")).length, 10);
  assert.deepEqual(await textsOf(page, "#mark-names span"), [
    "peak",
    "#1 double-free +1",
    "#3 api-error",
  ]);
  const marks = await textsOf(page, "#mark-list li");
  assert.match(marks[0], /^peak 138\.0 GiB on all devices, about 1 h 5\d min into the run$/);
  assert.match(marks[2], /^#2 invalid-free in load_batch actor\.cu:\d+, 5 h 31 min into the run$/);
  assert.match(await textOf(page, "#site-table tr"), /\|Peak, at most\|/);
  assert.equal((await textsOf(page, "#device-table tbody tr")).length, 8);
}

async function checkKeys(page) {
  const plot = page.getByRole("slider", { name: "Memory over time" });
  const press = async (...keys) => {
    for (const key of keys) await plot.press(key);
    return plot.getAttribute("aria-valuetext");
  };
  assert.match(await press("Home"), /^At 0 s, all devices: 0 B, device 0: 0 B,/);
  assert.match(
    await press("ArrowRight"),
    /^At \d+ min.*, all devices: 108\.0 GiB, device 0: 10\.0 GiB/,
  );
  assert.match(await press("ArrowDown"), /all devices: 138\.0 GiB.*; peak 138\.0 GiB/);
  assert.match(await press("End", "ArrowUp", "ArrowUp"), /^At 5 h 31 min, .*; #2 invalid-free/);
  assert.match(await textOf(page, "#mark-in-hand"), /^#2 invalid-free/);
  assert.equal(await textOf(page, "#legend strong"), "At 5 h 31 min");

  const whole = await timeLabels(page);
  await press("+", "+", "+", "+", "+", "+");
  assert.ok((await timeLabels(page)).includes("5 h 30 min"));
  await press("ArrowDown");
  assert.deepEqual(await textsOf(page, "#mark-names span"), ["#3 api-error"]);
  await press("Escape");
  assert.deepEqual(await timeLabels(page), whole);

  await press("Enter");
  assert.deepEqual(await textsOf(page, ".finding .serial"), ["#3"]);
  assert.match(
    await page.evaluate(() => document.activeElement.textContent),
    /^#3 warning: api-error/,
  );
  await page.goBack();
  await page.waitForFunction(() => document.querySelectorAll(".finding").length === 3);
}

async function checkPointer(page) {
  const whole = await timeLabels(page);
  await page.locator("#chart").hover();
  assert.match(await textOf(page, "#legend strong"), /^At 1[12] h/);
  const { x, y } = await page.locator("#chart").boundingBox();
  await page.mouse.down();
  await page.mouse.move(x + 900, y + 120, { steps: 2 });
  await page.mouse.up();
  assert.notDeepEqual(await timeLabels(page), whole);
  await page.locator("#chart").dblclick();
  assert.deepEqual(await timeLabels(page), whole);
}

inBrowser(async (page, open) => {
  await open("day.html");
  await checkMarks(page);
  await checkTicksOfAnyRun(page);
  await checkWidths(page, "eight-devices", async (width) => {
    const labels = await timeLabels(page);
    assert.ok(labels.length >= 4, `${labels} at ${width} px`);
    for (const label of labels) assert.match(label, /^(0 s|\d+ h)$/);
    assert.equal(
      (await textsOf(page, ".dygraph-axis-label-y")).join(),
      "0,20 GiB,40 GiB,60 GiB,80 GiB,100 GiB,120 GiB,140 GiB",
    );
  });
  await checkKeys(page);
  await checkPointer(page);
  await page.locator("#device").selectOption("device 7");
  assert.deepEqual(await textsOf(page, "#legend .entry"), [
    "device 7: 47.0 GiB",
    "device memory: 17.0 GiB",
    "managed memory: 30.0 GiB",
  ]);
});
