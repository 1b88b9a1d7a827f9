/** Python writes the palette in ahead of each bundle, so that charts and canvases share one definition. */
declare const PALETTE: Record<"light" | "dark", Palette>;
/** And the glossary ahead of the dashboard's, by language. */
declare const GLOSSARY: Record<
  string,
  { terms: import("./glossary/terms.js").Term[]; words: Record<"title" | "here" | "rest" | "close", string> }
>;
declare module "*.css";

type Scheme = "weights" | "amount" | "signed" | "support" | "removal";
type Palette = Record<"query" | "key" | "value" | "accent" | "alert" | "helps" | "hinders", string> &
  Record<Scheme, string[]>;

/** What a view may ask of the page around it. */
interface Host {
  /** Tell Python of one deliberate act. Acts arrive in order, and each is one step of the browser's history. */
  emit(event: object): void;
  /** Set names of the page's state. Null returns one to its default. It needs no handler in Python. */
  commit(values: Record<string, string | null>): void;
  /** The same for a run of key presses: one act, once they pause. */
  commitSoon(values: Record<string, string | null>): void;
  /** While a gesture lasts, keep the server's data back so that it cannot move what is being dragged. */
  hold(isHeld: boolean): void;
}

/** `update` is never given data from before this view's latest act, so a view may paint ahead of the server. */
interface View<Data = unknown> {
  update(data: Data): void;
  destroy?(): void;
}
