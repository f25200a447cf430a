// The data that html_report.cpp writes into the page. Times are in seconds since the run began.

interface Frame {
  name: string;
  short_name: string;
  place: string;
  path: string;
  source: string;
}

interface TitledStack {
  field: string; // As in the JSON report.
  title: string;
  top: number | null;
  frames: number[];
}

interface Finding {
  kind: string;
  severity: string;
  message: string;
  fix: string;
  repeats: number;
  reachable: boolean | null;
  ranks: string;
  processes: number[];
  of_rerun: boolean;
  time: number | null;
  stacks: TitledStack[];
}

interface Site {
  resource: string;
  api: string;
  name: string;
  owner: string;
  on_device: boolean;
  top: number | null;
  /** The frames at which it parts from other sites with the same top. */
  callers: number[];
  frames: number[];
  usages: [
    process: number,
    live: number,
    count: number,
    peak: number,
    atPeak: number,
    churn: number,
    age: number,
    isGrowing: boolean,
  ][];
}

interface Line {
  name: string;
  levels: [step: number, bytes: number][];
  peak_bytes: number;
  peak_time: number | null;
  peak_processes: number;
}

interface Timeline {
  total: Line;
  devices: { device: number; total: Line; kinds: Line[] }[];
  on_host: Line[];
}

interface PoolBytes {
  tensor_bytes: number;
  reserved_bytes: number;
  outside_bytes: number;
}

interface ProcessInSummary {
  rank: number | null;
  command: string;
  ending: string;
  calls: number;
  live_bytes: number;
  peak_bytes: number;
  devices: {
    device: number;
    used_bytes: number;
    total_bytes: number;
    unattributed_bytes: number;
  }[];
  pools: {
    device: number;
    default: boolean;
    reserved_bytes: number;
    used_bytes: number;
  }[];
  framework_pools: { frameworks: string[]; live: PoolBytes; at_peak: PoolBytes } | null;
}

interface ProcessOnPage {
  name: string;
  used_cuda: boolean;
  finished: boolean;
  physical_devices: Record<number, number>; // From its own numbers to the run's timeline's.
  timeline: Timeline;
}

interface Summary {
  text: string;
  errors: number;
  leaks: number;
  leaked_bytes: number;
  calls: number;
  complete: boolean;
  notices: string[];
  processes: ProcessInSummary[];
}

interface Run {
  summary: Summary;
  step: number;
  steps: number;
  timeline: Timeline;
  processes: ProcessOnPage[];
  findings: Finding[];
  sites: Site[];
  frames: Frame[];
}

// What the page makes of it.

type Process = ProcessInSummary & ProcessOnPage & { index: number };
type Choices = Record<string, string>;
type Tile = [figure: string, caption: string, note?: string, tone?: string];

interface Scope {
  process: Process | null;
  processes: Process[];
  timeline: Timeline;
  findings: Finding[];
}

interface Usage {
  live: number;
  count: number;
  peak: number;
  atPeak: number;
  churn: number;
  age: number;
  isGrowing: boolean;
}

interface Mark {
  time: number;
  tone: string;
  name: string;
  text: string;
  finding?: Finding;
}

interface Stop {
  time: number;
  mark?: Mark;
}

interface Column<Row> {
  title: string;
  value: (row: Row) => number | string;
  show?: (row: Row) => string | Node;
}

interface Box {
  label: string;
  bytes: number;
  parent: Box | null;
  children: Map<number | string, Box>;
}

interface PlacedBox {
  box: Box;
  row: number;
  left: number;
  share: number;
}

// The part of dygraphs that the page uses.

interface Tick {
  v: number;
  label: string;
}

interface ChartOptions {
  [option: string]: unknown;
  underlayCallback?(
    canvas: CanvasRenderingContext2D,
    area: { y: number; h: number },
    graph: Dygraph,
  ): void;
  drawCallback?(graph: Dygraph): void;
  highlightCallback?(event: MouseEvent, x: number): void;
}

declare class Dygraph {
  static defaultInteractionModel: Record<string, unknown>;
  constructor(element: HTMLElement, rows: number[][], options: ChartOptions);
  toDomXCoord(x: number): number;
  xAxisRange(): [number, number];
  updateOptions(options: ChartOptions): void;
  destroy(): void;
}
