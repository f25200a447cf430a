// Opens reports of the working folder in headless Chromium. A script's error, a dialog or a request
// to the network fails the test.

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

/** Calls `use` with a page, and a function that opens a report in it. */
async function inBrowser(use) {
  const executablePath = execSync("command -v chromium", { encoding: "utf8" }).trim();
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic"],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("console", (message) => problems.push(message.text()));
    page.on("dialog", (dialog) => problems.push(dialog.message()));
    page.on(
      "request",
      (request) => /^(file|data):/.test(request.url()) || problems.push(request.url()),
    );
    try {
      await use(page, (file) => page.goto(pathToFileURL(file).href));
    } finally {
      assert.deepEqual(problems, []);
    }
  } finally {
    await browser.close();
  }
}

/** The text of each match, with single spaces. Table cells are set apart by "|". */
function textsOf(page, selector) {
  return page.evaluate((selector) => {
    const textOf = (node) =>
      node.cells
        ? [...node.cells].map(textOf).join("|")
        : node.textContent.replace(/\s+/g, " ").trim();
    return [...document.querySelectorAll(selector)].map(textOf);
  }, selector);
}

async function textOf(page, selector) {
  return (await textsOf(page, selector))[0];
}

/** The numbers of the findings that this filter leaves. */
async function filtered(page, words) {
  await page.getByLabel("Filter").fill(words);
  return (await textsOf(page, ".finding .serial")).join(" ");
}

/** `expected` gives, for each filter, the numbers of the findings that it must leave. */
async function expectFiltered(page, expected) {
  for (const [words, findings] of Object.entries(expected)) {
    assert.equal(await filtered(page, words), findings, words);
  }
}

module.exports = { inBrowser, textOf, textsOf, filtered, expectFiltered };
