// Which findings the words in the filter mean.
/* global run, headingOf */
/* exported filterFor, sideTitles */

const sideTitles = ["The earlier operation", "The later operation"];

/** @type {Map<Finding, string>} */
const shownTexts = new Map();

/**
 * All that an opened finding shows, but for its frames.
 * @param {Finding} finding
 */
function shownTextOf(finding) {
  let text = shownTexts.get(finding);
  if (text === undefined) {
    const { title, badge, places, circumstances } = headingOf(finding);
    const parts = [title, badge, finding.message, ...places.flat(), ...circumstances];
    parts.push(...finding.stacks.map((stack) => stack.title));
    if (finding.stacks.some((stack) => stack.field === "raced_with")) parts.push(...sideTitles);
    if (finding.fix) parts.push(`Fix: ${finding.fix}`);
    text = parts.join(" ").toLowerCase();
    shownTexts.set(finding, text);
  }
  return text;
}

/**
 * @param {string} word In lower case.
 * @returns {(finding: Finding) => boolean}
 */
function testOfWord(word) {
  if (/^#\d+$/.test(word)) return (finding) => finding === run.findings[Number(word.slice(1)) - 1];
  if (word.startsWith("is:")) {
    return (finding) =>
      [finding.severity, finding.kind, headingOf(finding).badge].includes(word.slice(3));
  }
  const framesWithWord = run.frames.map(({ name, place, source }) =>
    `${name} ${place} ${source}`.toLowerCase().includes(word),
  );
  return (finding) =>
    shownTextOf(finding).includes(word) ||
    finding.stacks.some((stack) => stack.frames.some((index) => framesWithWord[index]));
}

/**
 * "rank 2" is among "ranks 0-3", and is not "rank 12".
 * @param {string} list Such as "0-3, 7".
 * @returns {(finding: Finding) => boolean}
 */
function testOfRanks(list) {
  const rangesIn = (/** @type {string} */ text) =>
    [...text.matchAll(/(\d+)(?:-(\d+))?/g)].map(([, from, to]) => [+from, +(to ?? from)]);
  const wanted = rangesIn(list);
  return (finding) =>
    rangesIn(finding.ranks).some(([from, to]) =>
      wanted.some(([first, last]) => from <= last && first <= to),
    );
}

/** @param {string} text */
function filterFor(text) {
  /** @type {((finding: Finding) => boolean)[]} */
  const tests = [];
  const rest = text
    .toLowerCase()
    .replace(/\branks?[ :]+(\d[\d-]*(?:, ?\d[\d-]*)*),?/g, (_, list) => {
      tests.push(testOfRanks(list));
      return "";
    });
  tests.push(
    ...rest
      .split(/[\s·]+/)
      .filter(Boolean)
      .map(testOfWord),
  );
  return (/** @type {Finding} */ finding) => tests.every((test) => test(finding));
}
