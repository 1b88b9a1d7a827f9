import type { GridData } from "../grid/paint.js";
import type { HeadData, Zoom } from "../head/types.js";

/** An array that stays in the page as text until it is first used. */
export type Stored<T = Float32Array> = (() => T) | null | undefined;
export type Spans = [start: number, stop: number][]; // the tokens behind each label

/** What models/viewing.py saves. */
export type Layer = {
  weights?: Stored;
  q?: Stored;
  k?: Stored;
  scale?: number;
  softcap?: number | null;
  bias?: Stored;
  sinks?: Stored;
  allowed: Stored<Uint8Array>;
  value_lengths?: Stored;
};
export type Trimmed = { head: HeadData; rows: Spans; columns: Spans; grid: Partial<GridData> };
export type Measure = { label: string; note: string; head: string; mean: string; legend: string; log_legend: string };
export type Stack = {
  label: string;
  shape: [heads: number, n: number, m: number];
  layers: Layer[];
  empty_layers: number[];
  special: boolean[];
  switches: ("words" | "hide")[];
  trims: Record<string, Trimmed>; // by whether words are merged and special tokens hidden, as "10"
  measures: Record<string, Measure>;
  layouts: Record<string, Partial<GridData>>;
  statistics: Record<string, Partial<GridData>>;
};
export type State = {
  kind: string;
  layer: number;
  head: number | null; // null: the layer's mean
  token: number | null;
  key: number | null;
  measure: string;
  words: boolean;
  hide: boolean;
  log: boolean;
  sort: string;
  tint: string;
  zoom: (Zoom & { n: number; m: number }) | null;
};
export type Saved = {
  stacks: Record<string, Stack>;
  start: State;
  start_values: Stored;
  notes: string[];
  looks?: Record<string, unknown>;
  log_scale: Pick<HeadData, "scale" | "faintest_line">;
  words: Record<string, string>;
};
