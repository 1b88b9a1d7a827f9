// The prompt's field is one line that grows, so that a pasted document keeps its line breaks.
// As in a chat, Enter sends it and Shift+Enter starts a new line.
import "./prompt_field.css";

const CONFIRMS_JAPANESE = 229; // Safari sends this key code after the composition has ended

addEventListener(
  "keydown",
  (event) => {
    const { target, key, shiftKey, ctrlKey, metaKey, isComposing, keyCode } = event;
    if (key !== "Enter" || shiftKey || ctrlKey || metaKey || isComposing || keyCode === CONFIRMS_JAPANESE) return;
    if (!(target instanceof HTMLTextAreaElement && target.closest("[class*='st-key-prompt-text']"))) return;
    event.preventDefault();
    target.dispatchEvent(new KeyboardEvent("keydown", { key, ctrlKey: true, bubbles: true }));
  },
  true,
);
