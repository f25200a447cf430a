const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["build*/", ".*/"] },
  js.configs.recommended,
  { languageOptions: { sourceType: "commonjs", globals: { ...globals.node, ...globals.browser } } },
  { files: ["src/report/page/*.js"], languageOptions: { sourceType: "script" } },
];
