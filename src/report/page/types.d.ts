// The data that html_report.cpp writes into the page.

interface Frame {
  name: string;
  place: string;
  path: string;
  source: string;
}

interface Finding {
  kind: string;
  severity: string;
  message: string;
  fix: string;
  repeats: number;
  ranks: string;
  time: number | null;
  stacks: { title: string; frames: number[] }[];
}

interface Site {
  resource: string;
  api: string;
  name: string;
  owner: string;
  on_device: boolean;
  growing: boolean;
  live_count: number;
  live_bytes: number;
  peak_bytes: number;
  bytes_at_peak: number;
  total_count: number;
  total_bytes: number;
  age: number;
  top: number | null;
  frames: number[];
}

interface Process {
  pid: number;
  rank: number | null;
  command: string;
  devices: {
    device: number;
    peak_bytes: number;
    used_bytes: number;
    total_bytes: number;
    unattributed_bytes: number;
  }[];
  pools: { device: number; default: boolean; reserved_bytes: number; used_bytes: number }[];
}

interface Summary {
  text: string;
  errors: number;
  warnings: number;
  leaked_bytes: number;
  peak_bytes: number;
  calls: number;
  complete: boolean;
  notices: string[];
  processes: Process[];
}

interface Run {
  summary: Summary;
  step: number;
  series: { label: string; bytes: number[] }[];
  findings: Finding[];
  sites: Site[];
  frames: Frame[];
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

// The part of dygraphs that the page uses.
declare class Dygraph {
  constructor(element: HTMLElement, rows: number[][], options: object);
  toDomXCoord(x: number): number;
  destroy(): void;
}
