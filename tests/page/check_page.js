// usage: node check_page.js PAGE.html HOSTILE_NAME
// Uses the report in headless Chromium, by keyboard where it can, in both colour schemes.

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [file, hostileName] = process.argv.slice(2);

async function checkFindings(page) {
  assert.equal(await page.locator("img").count(), 0);
  assert.ok((await page.locator("#finding-list").textContent()).includes(hostileName));
  assert.ok((await page.locator("#finding-list").textContent()).includes("cudaFree(block);"));
  assert.equal(await page.locator(".finding").count(), 50);
  await page.locator("#finding-list .more").press("Enter");
  assert.ok((await page.locator(".finding").count()) > 60);
  await page.getByLabel("Filter").fill("free_twice");
  assert.equal(await page.locator(".finding").count(), 1);
}

async function checkFlameGraph(page) {
  const focused = () => page.evaluate(() => document.activeElement.textContent);
  const boxes = await page.locator(".box").count();
  await page.locator(".box", { hasText: hostileName + " (1.0 MiB)" }).press("Enter");
  assert.ok((await page.locator(".box").count()) < boxes);
  assert.ok((await focused()).startsWith(hostileName));
  await page.keyboard.press("Escape");
  assert.ok((await focused()).startsWith("allocate_inlined"));
  assert.equal(await page.locator(".box").first().textContent(), "all (1.1 MiB)");
  await page.getByLabel("at the end").press("Space");
  assert.equal(await page.locator(".box").first().textContent(), "all (1.0 MiB)");
}

async function checkTables(page) {
  await page.locator("#site-table").getByRole("button", { name: "Churn" }).press("Enter");
  assert.match(await page.locator("#site-table tbody tr").first().textContent(), /growing.*100/);
  assert.match(await page.locator("#pool-table tbody").textContent(), /32\.0 MiB64 B/);
  assert.equal(await page.locator("#device-table tbody tr").count(), 1);
  assert.match(await page.locator("#legend").textContent(), /GPU 0 device.*GPU 0 stream-ordered/);
}

async function main() {
  const executablePath = execSync("command -v chromium", { encoding: "utf8" }).trim();
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic"],
  });
  try {
    const backgrounds = new Set();
    for (const colorScheme of ["light", "dark"]) {
      const page = await browser.newPage({ colorScheme });
      const problems = [];
      page.on("pageerror", (error) => problems.push(error.message));
      page.on("console", (message) => problems.push(message.text()));
      page.on("dialog", (dialog) => problems.push(dialog.message()));
      page.on(
        "request",
        (request) => /^(file|data):/.test(request.url()) || problems.push(request.url()),
      );
      await page.goto(pathToFileURL(file).href);
      for (const check of [checkFindings, checkFlameGraph, checkTables]) await check(page);
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      assert.deepEqual(problems, []);
    }
    assert.equal(backgrounds.size, 2);
  } finally {
    await browser.close();
  }
}

main();
