// Whether a page can be read on a phone, in half a screen and in a whole one.
// With SCREENSHOTS set to a folder, it leaves a picture of each there.

const assert = require("node:assert/strict");
const path = require("node:path");

// Runs in the page.
function findFlaws() {
  const flaws = [];
  const boxesOf = (selector) =>
    [...document.querySelectorAll(selector)]
      .filter((node) => node.checkVisibility())
      .map((node) => ({ text: node.textContent.trim(), box: node.getBoundingClientRect(), node }));
  // The text itself, which may be wider than its element.
  const labelsOf = (selector) =>
    boxesOf(selector).map(({ text, node }) => {
      const range = document.createRange();
      range.selectNodeContents(node);
      const isClipped = getComputedStyle(node.parentElement).overflow !== "visible";
      return { text, box: range.getBoundingClientRect(), isClipped };
    });
  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) flaws.push("the page scrolls sideways");

  const plot = document.getElementById("plot").getBoundingClientRect();
  for (const selector of [
    "#mark-names span:not(.peak)",
    ".dygraph-axis-label-x",
    ".dygraph-axis-label-y",
  ]) {
    const labels = labelsOf(selector);
    for (const [i, { text, box, isClipped }] of labels.entries()) {
      if (isClipped && selector.startsWith(".dygraph")) flaws.push(`'${text}' is clipped`);
      if (box.left < plot.left || box.right > plot.right + 1) flaws.push(`'${text}' is cut off`);
      const overlaps = ({ box: other }) =>
        box.left < other.right &&
        other.left < box.right &&
        box.top < other.bottom &&
        other.top < box.bottom;
      if (labels.slice(0, i).some(overlaps)) flaws.push(`'${text}' overlaps another`);
    }
  }

  const middles = labelsOf(".dygraph-axis-label-x").map(({ box }) => (box.left + box.right) / 2);
  const gaps = middles.slice(1).map((middle, i) => middle - middles[i]);
  if (gaps.some((gap) => Math.abs(gap - gaps[0]) > 2)) flaws.push("a time is not at its tick");

  const leastPixels = 120;
  for (const { text, box, node } of boxesOf(
    ".frames span, td.text, summary, .tile strong, .entry",
  )) {
    const lines = Math.round(box.height / parseFloat(getComputedStyle(node).lineHeight));
    if (lines > 2 && box.width < leastPixels) flaws.push(`'${text}' is squeezed`);
    if (box.right > width) flaws.push(`'${text}' is out of the window`);
  }
  return flaws;
}

async function resize(page, width) {
  await page.setViewportSize({ width, height: 900 });
  await page.waitForFunction(
    () =>
      document.querySelector("#chart canvas").clientWidth ===
      document.getElementById("chart").clientWidth,
  );
}

/** Opens the first site, and calls `check` too at each width. */
async function checkWidths(page, name, check = async () => {}) {
  await page.locator("#site-table .disclosure").first().click();
  assert.ok(await page.locator("#site-table .source").first().isVisible());
  for (const width of [375, 640, 960, 1280]) {
    await resize(page, width);
    if (process.env.SCREENSHOTS) {
      const file = path.join(process.env.SCREENSHOTS, `${name}-${width}.png`);
      await page.evaluate(() => scrollTo(0, 0));
      await page.screenshot({ path: file, fullPage: true });
    }
    assert.deepEqual(await page.evaluate(findFlaws), [], `at ${width} px`);
    await check(width);
  }
}

module.exports = { checkWidths };
