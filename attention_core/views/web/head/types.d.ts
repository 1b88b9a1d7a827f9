import type { Ramp, Scale, Theme } from "../colour.js";

export type Cell = { row: number; column: number | null }; // no column: the whole query is meant
export type Zoom = { top: number; left: number; rows: number; columns: number };
export type Axis = { labels: string[]; spaced: boolean[]; boundary: number | null };

/** What figures/head.py sends. */
export type HeadData = {
  title: string;
  has_heading: boolean;
  room_for: string[] | null;
  rows: Axis;
  columns: Axis;
  is_self: boolean;
  weights: Float32Array; // NaN in a gap
  places?: { rows: number[]; columns: number[] } | null; // of the weights, if only some were sent
  has_gaps: boolean;
  gap_name: string;
  scale: Scale;
  legend: string;
  axis_titles: [string, string];
  is_attention: boolean;
  least_written: number;
  sentence: boolean;
  companion: "lines" | "photograph" | "spectrogram" | null;
  most_lines: number;
  faintest_line: number;
  picture: Uint8Array;
  picture_size: [number, number];
  picture_grid: [number, number];
  first_key: number;
  overlay: { veil: [number, number, number]; darkest: number; mark: string };
  height: number;
  link: string;
  grid_cell: number | null;
  pinned: Cell | null;
  zoom: Zoom | null;
  zoom_name: string; // empty if it is too small to zoom
  shows: string;
  words: Record<string, string>;
};

/** What the panes of one head view share. */
export type Head = {
  data: HeadData;
  n: number;
  m: number;
  isSketch: boolean; // the weights are a thumbnail's, and hold no number worth reading
  theme: Theme;
  colours: Ramp;
  level(value: number): number;
  hovered: Cell | null;
  pinned: Cell | null;
  zoom: Zoom;
  hover(cell: Cell | null): void;
  pin(cell: Cell): void;
  look(zoom: Zoom): void;
};
