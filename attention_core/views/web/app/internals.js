// All that our JavaScript and CSS know of Streamlit's own page. ui/internals/ is the server's half.
// A stylesheet names one of PARTS as `:--name`, which the build replaces. tests/ui/test_internals.py finds each in
// Streamlit's code. A class such as `st-key-tour` is public, since it comes from a `key` that we gave.

export const PARTS = {
  app: ".stApp",
  running: "[data-test-script-state=running]",
  header: ".stAppHeader",
  headerActions: "[data-testid=stToolbarActions]",
  mainMenu: "[data-testid=stMainMenuPopover]",
  runningFigure: "[data-testid=stStatusWidget]",
  sidebar: ".stSidebar",
  shutSidebar: "[data-testid=stSidebarCollapseButton] button",
  main: ".stMain",
  page: ".stMainBlockContainer",
  wrapper: "[data-testid=stLayoutWrapper]",
  row: ".stHorizontalBlock",
  column: ".stColumn",
  element: ".stElementContainer",
  stale: "[data-stale=true]", // an element that this run has yet to draw again
  html: ".stHtml",
  markdown: "[data-testid=stMarkdownContainer]",
  prose: ".stMarkdown p",
  formula: ".katex",
  fieldLabel: "[data-testid=stWidgetLabel]",
  heading: ".stHeading",
  code: ".stCode",
  codeTools: ".stCode > div",
  table: ".stDataFrame",
  alert: "[data-testid=stAlertContainer]",
  problem: "[data-testid=stAlertContentError], [data-testid=stAlertContentWarning], [data-testid=stException]",
  progress: ".stProgress, .stSpinner",
  button: ".stButton, .stFormSubmitButton",
  download: ".stDownloadButton",
  buttonGroup: ".stButtonGroup",
  toggle: ".stCheckbox",
  menu: ".stSelectbox",
  slider: ".stSlider",
  numberBox: ".stNumberInput",
  textBox: "[data-testid=stTextInputRootElement]",
  textArea: ".stTextArea",
  typingHint: "[data-testid=InputInstructions]",
  uploader: ".stFileUploader",
  popover: ".stPopover",
  popoverBody: "[data-testid=stPopoverBody]",
  // Streamlit's own words stand only in these, and a visitor's never do.
  ownWords: `[data-testid=stFileUploaderDropzone], [data-testid=InputInstructions], [data-testid=stHeader],
    [data-testid=stMainMenuPopover], [data-testid=stSidebarNavViewButton], [data-testid=stElementToolbar],
    [data-testid=stTooltipErrorContent], .stNumberInput [role=alert],
    [data-testid=stTooltipContent], [data-testid=stToastViewButton], [role=listbox][data-empty]`,
};

const [CONNECTION, SCRIPT] = ["data-test-connection-state", "data-test-script-state"];

export const app = () => /** @type {HTMLElement} */ (document.querySelector(PARTS.app));
export const isConnected = () => app().getAttribute(CONNECTION) === "CONNECTED";
export const isIdle = () => app().getAttribute(SCRIPT) === "notRunning";

/** @param {() => void} listener */
export function whenConnected(listener) {
  new MutationObserver(() => isConnected() && listener()).observe(app(), { attributeFilter: [CONNECTION] });
}

/** Each time that a run ends. @param {() => void} listener */
export function whenIdle(listener) {
  new MutationObserver(() => isIdle() && listener()).observe(app(), { attributeFilter: [SCRIPT] });
}

/** Have the server draw the page in the address bar. Streamlit does so whenever the history moves. */
export function openAddress() {
  dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * Streamlit also runs a component's clean-up when newer data overtakes an update, and the component then stays.
 * @param {HTMLElement} parentElement
 */
export const isUnmounted = (parentElement) => !parentElement.isConnected;

/** React does not hear of a value that is set in the usual way. @param {HTMLElement} field @param {string} text */
export function typeInto(field, text) {
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value")?.set?.call(field, text);
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/** A menu opens on the press and not on the click, and a toggle hears only its own input. @param {HTMLElement} control */
export function press(control) {
  if (control.role === "combobox") control.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true }));
  else (control.querySelector("input") ?? control).click();
}
