// Sizes and times in words, and round values for the chart's axes.
/* exported counted, formatBytes, formatSeconds, sizeTicks, timeTicks */

const sizeUnits = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

// In microseconds, so that every tick is a whole number.
const [second, minute, hour, day] = [1e6, 60e6, 3600e6, 86400e6];

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  const ending = count === 1 ? "" : noun.endsWith("s") ? "es" : "s";
  return `${count.toLocaleString("en")} ${noun}${ending}`;
}

/** @param {number} bytes */
function formatBytes(bytes) {
  let unit = 0;
  for (; bytes >= 1023.95 && unit < sizeUnits.length - 1; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit === 0 ? 0 : 1)} ${sizeUnits[unit]}`;
}

/**
 * Exactly: "250 ms", "1.5 s", "2 h 30 min".
 * @param {number} microseconds
 */
function spellTime(microseconds) {
  if (microseconds === 0) return "0 s";
  if (microseconds < second) return `${microseconds / 1000} ms`;
  const parts = {
    h: Math.floor(microseconds / hour),
    min: Math.floor((microseconds % hour) / minute),
    s: (microseconds % minute) / second,
  };
  return Object.entries(parts)
    .filter(([, amount]) => amount > 0)
    .map(([unit, amount]) => `${amount} ${unit}`)
    .join(" ");
}

/**
 * To three digits; from a minute on, to the second; and from an hour on, to the minute.
 * @param {number} seconds
 * @param {number} [apart] Times that are this many seconds apart must read differently.
 */
function formatSeconds(seconds, apart = Infinity) {
  const time = seconds * second;
  let grain =
    time >= hour ? minute : time >= minute ? second : 10 ** (Math.floor(Math.log10(time)) - 2);
  while (grain > apart * second) grain = grain === minute ? second : grain / 10;
  grain = Math.max(Math.round(grain), 1);
  return spellTime(Math.round(time / grain) * grain);
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} step
 */
function multiplesBetween(from, to, step) {
  const first = Math.max(Math.ceil(from / step), 0);
  const length = Math.max(Math.floor(to / step) - first + 1, 0);
  return Array.from({ length }, (_, i) => (first + i) * step);
}

/**
 * @param {number} from In seconds.
 * @param {number} to
 * @param {number} pixels
 * @returns {Tick[]}
 */
function timeTicks(from, to, pixels) {
  const steps = [
    ...[1, 10, 100, 1e3, 1e4, 1e5].flatMap((power) => [power, 2 * power, 5 * power]),
    ...[second, minute].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
    ...[1, 2, 3, 6, 12].map((count) => count * hour),
    ...[1, 2, 5, 10, 20, 50, 100, 200, 500].map((count) => count * day),
  ];
  const [pixelsPerLetter, gap] = [7, 16];
  for (const step of steps) {
    const room = (pixels * step) / ((to - from) * second);
    if (room < 3 * gap) continue;
    const ticks = multiplesBetween(from * second, to * second, step).map((time) => ({
      v: time / second,
      label: spellTime(time),
    }));
    const widths = ticks.map(({ label }) => label.length * pixelsPerLetter);
    const needed = widths.map((width, i) => (width + (widths[i - 1] ?? width)) / 2 + gap);
    if (needed.some((pixels) => pixels > room)) continue;
    // A label may reach past the end by the gap, and no more.
    return ticks.filter(({ v }, i) => ((to - v) / (to - from)) * pixels + gap >= widths[i] / 2);
  }
  return [];
}

/**
 * All in one unit.
 * @param {number} from In bytes.
 * @param {number} to
 * @param {number} pixels
 * @returns {Tick[]}
 */
function sizeTicks(from, to, pixels) {
  const leastPixels = 28;
  for (const [power, name] of sizeUnits.entries()) {
    const unit = 1024 ** power;
    const count = [0.25, 0.5, 1, 2, 5, 10, 20, 50, 100].find(
      (count) => count * unit >= Math.max(((to - from) * leastPixels) / pixels, 1),
    );
    if (count === undefined) continue;
    return multiplesBetween(from, to, count * unit).map((v) => ({
      v,
      label: v === 0 ? "0" : `${v / unit} ${name}`,
    }));
  }
  return [];
}
