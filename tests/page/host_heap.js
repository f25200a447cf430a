// A real run with lost and reachable blocks, all from one wrapper, and a peak above its limit.

const assert = require("node:assert/strict");
const { inBrowser, textsOf } = require("./browser");

inBrowser(async (page, open) => {
  await open("heap.html");
  assert.deepEqual(await textsOf(page, ".badge"), ["lost", "reachable", "reachable", "reachable"]);
  const [findings] = await textsOf(page, "#findings");
  assert.match(findings, /1000 B held by heap_user/);
  assert.doesNotMatch(findings, /0 blocks/);
  const sites = await textsOf(page, "#sites .disclosure");
  assert.equal(new Set(sites).size, 4);
});
