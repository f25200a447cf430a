// A moment on the timeline, which the keys or the pointer move, and its figures in words.
/* global run, byId, element, formatBytes, formatSeconds, colourOfLine, goToFinding */
/* exported Cursor */

class Cursor {
  /**
   * @param {Line[]} lines
   * @param {Mark[]} marks
   */
  constructor(lines, marks) {
    this.lines = lines;
    this.marks = marks;
    this.end = run.steps * run.step;
    const changes = new Set(lines.flatMap((line) => line.levels.map(([step]) => step)));
    /** @type {Stop[]} Wherever there is something new to read. */
    this.stops = [
      ...[...changes.add(run.steps)].map((step) => ({ time: step * run.step })),
      ...marks.map((mark) => ({ time: mark.time, mark })),
    ].sort((a, b) => a.time - b.time);
    /** @type {Stop | null} */
    this.stop = null;
    /** @type {Dygraph | null} */
    this.graph = null;
  }

  /** @param {Dygraph} graph */
  drawn(graph) {
    this.graph = graph;
    this.show();
  }

  /** @param {number | null} time */
  pointed(time) {
    if (time === null && byId("plot") === document.activeElement) return;
    const mark = this.marks.find((mark) => time !== null && Math.abs(mark.time - time) <= run.step);
    this.stop = time === null ? null : { time: mark?.time ?? time, mark };
    this.show();
  }

  /**
   * @param {Line} line
   * @param {number} time
   */
  static bytesAt(line, time) {
    // The start of a step must not be rounded into the step before.
    const now = time / run.step + 1e-9;
    return line.levels.filter(([step]) => step <= now).at(-1)?.[1] ?? 0;
  }

  show() {
    const { stop, graph } = this;
    const heading = stop ? `At ${formatSeconds(stop.time, run.step)}` : "Peaks";
    const figures = this.lines.map(
      (line) =>
        `${line.name}: ${formatBytes(stop ? Cursor.bytesAt(line, stop.time) : line.peak_bytes)}`,
    );
    const entries = figures.map((figure, i) => {
      const entry = element("span", "entry", figure);
      entry.style.setProperty("--colour", colourOfLine(i));
      return entry;
    });
    const mark = stop?.mark ? `${stop.mark.name} ${stop.mark.text}` : "";
    byId("legend").replaceChildren(element("strong", "", heading), ...entries);
    byId("mark-in-hand").textContent = mark;

    const plot = byId("plot");
    plot.ariaValueMax = String(this.end);
    plot.ariaValueNow = String(stop?.time ?? 0);
    plot.ariaValueText = `${heading}, ${figures.join(", ")}${mark && `; ${mark}`}`;
    const [from, to] = graph?.xAxisRange() ?? [0, 0];
    byId("cursor").hidden = !stop || stop.time < from || stop.time > to;
    if (stop && graph) byId("cursor").style.left = `${graph.toDomXCoord(stop.time)}px`;
  }

  /**
   * @param {1 | -1} direction
   * @param {(stop: Stop) => unknown} isWanted
   */
  move(direction, isWanted = () => true) {
    const stops = direction > 0 ? this.stops : [...this.stops].reverse();
    const { stop } = this;
    // The pointer may have left the cursor between two stops.
    const here = stop ? stops.indexOf(stop) : -1;
    const isAhead = (/** @type {Stop} */ other, /** @type {number} */ i) =>
      !stop || (here >= 0 ? i > here : (other.time - stop.time) * direction > 0);
    this.goTo(stops.find((other, i) => isAhead(other, i) && isWanted(other)));
  }

  /** @param {Stop | undefined} stop */
  goTo(stop) {
    if (!stop) return;
    this.stop = stop;
    const [from, to] = this.graph?.xAxisRange() ?? [0, this.end];
    if (stop.time < from || stop.time > to) this.zoom(1);
    this.show();
  }

  /** @param {number} factor By which the stretch in view grows, around the cursor. */
  zoom(factor) {
    const [from, to] = this.graph?.xAxisRange() ?? [0, this.end];
    const span = Math.max((to - from) * factor, 8 * run.step);
    const middle = this.stop?.time ?? (from + to) / 2;
    const start = Math.min(Math.max(middle - span / 2, 0), this.end - span);
    this.graph?.updateOptions({ dateWindow: span >= this.end ? null : [start, start + span] });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const finding = this.stop?.mark?.finding;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowRight: () => this.move(1),
      ArrowLeft: () => this.move(-1),
      ArrowDown: () => this.move(1, (stop) => stop.mark),
      ArrowUp: () => this.move(-1, (stop) => stop.mark),
      Home: () => this.goTo(this.stops[0]),
      End: () => this.goTo(this.stops.at(-1)),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      Escape: () => this.zoom(Infinity),
      Enter: finding && (() => goToFinding(finding)),
    };
    const action = actions[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }
}
