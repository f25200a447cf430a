// The packages have another release of dygraphs.

const { inBrowser } = require("./browser");
const { checkWidths } = require("./widths");

inBrowser(async (page, open) => {
  await open("packaged.html");
  await checkWidths(page, "packaged");
});
