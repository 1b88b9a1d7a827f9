export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className?: string,
  attributes?: Record<string, string | number | boolean>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag];
export function clamp(value: number, low: number, high: number): number;
export const ARROWS: Record<string, [number, number]>;
export function format(value: number, digits?: number): string;
export function isolated(label: string): string;
export function context(canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D;
export function imageCanvas(width: number, height: number, fill: (pixels: Uint32Array) => void): HTMLCanvasElement;
export function rgbCanvas(bytes: Uint8Array, width: number, height: number): HTMLCanvasElement;
export function shortened(ctx: CanvasRenderingContext2D, label: string, width: number): string;
export function pointer(event: MouseEvent, node: Element): [number, number];
export function place(node: HTMLElement, x: number, y: number, width: number, height: number): void;
export function onWidthChange(node: HTMLElement, redraw: () => void): () => void;
export function markPainted(node: HTMLElement, shows: string): void;
export function oncePerFrame(draw: () => void): () => void;
