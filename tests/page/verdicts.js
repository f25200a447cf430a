// The first figure, for runs that have no error.

const assert = require("node:assert/strict");
const { inBrowser, textsOf } = require("./browser");

const verdicts = {
  clean: [/^0 errors$/, "0 B leaked"],
  unchecked: [/^Nothing checked no CUDA call was seen$/, "– leaks not judged"],
  killed: [/^Incomplete no errors so far process \d+: killed by SIGKILL$/, "– leaks not judged"],
  stopped: [/^Incomplete no errors so far part of the run was not recorded$/, "0 B leaked"],
};

inBrowser(async (page, open) => {
  for (const [name, [verdict, leaks]] of Object.entries(verdicts)) {
    await open(`${name}.html`);
    const tiles = await textsOf(page, ".tile");
    assert.match(tiles[0], verdict);
    assert.equal(tiles[1], leaks);
    assert.equal(await page.locator(".tile.good").count(), name === "clean" ? 1 : 0, name);
  }
});
