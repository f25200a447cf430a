// A run with 4 MiB of tensors in a pool of 512 MiB, and 1 KiB outside it.

const assert = require("node:assert/strict");
const { inBrowser, textsOf } = require("./browser");

inBrowser(async (page, open) => {
  await open("tensors.html");
  const [tiles] = await textsOf(page, "#tiles");
  assert.match(
    tiles,
    /4.0 MiB\s+in tensors at the peak of use\s+512.0 MiB reserved, 1.0 KiB outside/,
  );
  const [sites] = await textsOf(page, "#sites");
  assert.match(sites, /tensor/);
  assert.doesNotMatch(sites, /512.0 MiB/);
  assert.equal((await textsOf(page, "#framework-table tbody tr")).length, 2);
  assert.match((await textsOf(page, "#memory"))[0], /of that, in tensors/);
});
