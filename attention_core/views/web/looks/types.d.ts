/** As figures/looks.py writes it. */
export type Data = {
  labels: string[];
  shape: [layers: number, heads: number, words: number, rows: number, columns: number];
  sketches: Uint8Array;
  peaks: Float32Array;
  shares: Float32Array;
  finders_maps: Float32Array;
  mean_maps: Float32Array;
  chosen_maps: Float32Array;
  finders: [number, number][];
  empty_layers: number[];
  /** "finders", "mean", or a head such as "21.8" */
  choice: string;
  patch: number | null;
  frames: import("../shared/player.js").Frames;
  overlay: import("../shared/lit_picture.js").Overlay;
  places: string[][];
  pixels: Uint8Array;
  pixels_size: [number, number];
  words: Record<string, string>;
  shows: string;
};
