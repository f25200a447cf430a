// Findings inside kernels and between streams, ones with no stack, and lost or reachable memory.

const assert = require("node:assert/strict");
const { inBrowser, textsOf, expectFiltered } = require("./browser");
const { checkWidths } = require("./widths");

async function checkHeadings(page) {
  const facts = await textsOf(page, ".facts");
  assert.deepEqual(
    facts.map((text) => text.replace(/ actor\.cu:\d+/g, "")),
    [
      "in kernel store · launched from run_scale · 2 s into the run",
      "in consume · races with upload · 3 s into the run",
      "most is held by make_buffer · 4 s into the run",
      "in drop · 5 s into the run",
      "in keep · 6 s into the run",
      "7 s into the run",
    ],
  );
  assert.deepEqual(await textsOf(page, ".badge"), ["lost", "reachable"]);
}

async function checkStacks(page) {
  const functionsIn = async (selector) => (await textsOf(page, `${selector} .function`)).join();
  assert.equal(await functionsIn(".kernel_stack"), "store,scale");
  assert.deepEqual(await textsOf(page, ".side h3"), [
    "The earlier operation",
    "The later operation",
  ]);
  assert.equal(await functionsIn(".side:first-child"), "upload,main,make_copy_stream,main");
  assert.equal(await functionsIn(".side:last-child"), "consume,main,make_compute_stream,main");
  assert.equal(await functionsIn(".sides ~ .stack"), "make_buffer,main");
  assert.match((await textsOf(page, ".holders h4")).join(), /^1\.0 MiB in 1 block held by /);
}

async function checkFilter(page) {
  await expectFiltered(page, {
    lost: "#4",
    reachable: "#5",
    "is:lost": "#4",
    "is:growth": "#4 #5",
    warning: "#6",
    "stream-race": "#2",
    make_copy_stream: "#2",
    "earlier operation": "#2",
    "in kernel store": "#1",
    "#3": "#3",
    "": "#1 #2 #3 #4 #5 #6",
  });
}

inBrowser(async (page, open) => {
  await open("bugs.html");
  await checkHeadings(page);
  await checkStacks(page);
  await checkFilter(page);
  await checkWidths(page, "findings", async (width) => {
    const sides = await page.locator(".side").all();
    const [earlier, later] = await Promise.all(sides.map((side) => side.boundingBox()));
    assert.equal(earlier.y === later.y, width >= 960, `side by side at ${width} px`);
  });
});
