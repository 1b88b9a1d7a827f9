export type Theme = Palette & {
  name: "light" | "dark";
  ink(alpha: number): string;
  font(size: number, weight?: number): string;
};
export type Scale = { scheme: Scheme; low: number; high: number; log?: boolean };
export type Ramp = { css: string[]; pixel: Uint32Array; text: string[]; gradient: string };
export function themeOf(node: HTMLElement): Theme;
export function ramp(theme: Theme, scheme: Scheme): Ramp;
export function leveller(scale: Scale): (value: number) => number;
export function legend(theme: Theme, scale: Scale, title: string): HTMLElement;
export function stripes(ctx: CanvasRenderingContext2D, theme: Theme): CanvasPattern;
