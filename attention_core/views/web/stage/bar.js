// The strip at the foot of the screen. It stands outside the slide, and so keeps its place and size.
import { el } from "../dom.js";

/**
 * What ui/shell/stage.py sends.
 * @typedef {object} Data
 * @property {string} title
 * @property {string} link to the same view in the full app
 * @property {{picture: string, note: string} | null} code for the room; its picture is "" if there can be none
 * @property {Record<"label" | "hint" | "controls" | "follow" | "scan" | "code" | "close" | "full" | "leave" | "open", string>} words
 */

/**
 * In an embed on its host page's own origin, Streamlit gives Python that page's path in place of ours.
 * @param {string} link
 */
function inThisApp(link) {
  const url = new URL(link);
  const root = location.pathname.replace(/\/[^/]*$/, "").replace("/~/+", ""); // the second is Community Cloud's frame
  url.pathname = url.pathname.replace(/^.*\//, `${root}/`);
  return url.href;
}

/** @param {{leave(): void, toggleControls(): void}} on */
export function createBar(on) {
  const [controls, follow, full, leave, close] = [0, 1, 2, 3, 4].map(() => el("button", "", { type: "button" }));
  const [title, hint] = [el("b", "", { role: "heading", "aria-level": 1 }), el("span", "al-bar-hint")];
  const open = el("a", "", { target: "_blank", rel: "noopener" });
  const [picture, scan, address, note] = [el("img"), el("h2"), el("p", "al-follow-address"), el("p")];
  const dialog = el("dialog", "al-follow", {}, picture, el("div", "", {}, scan, address, note, close));
  const presenting = el("div", "al-bar-presenting", {}, hint, controls, follow, full, leave, dialog);
  const node = el("nav", "al al-bar", {}, title, presenting, open);

  node.toggleAttribute("data-framed", window.parent !== window);
  leave.onclick = on.leave;
  controls.onclick = on.toggleControls;
  follow.onclick = () => dialog.showModal();
  dialog.onclick = ({ target }) => void ((target === dialog || target === close) && dialog.close());
  full.className = "al-bar-full";
  full.hidden = !document.fullscreenEnabled;
  full.onclick = () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();

  return {
    node,
    dialog,
    /** @param {Data} data */
    update({ title: name, link, code, words }) {
      node.ariaLabel = words.label;
      dialog.ariaLabel = words.follow;
      title.textContent = name;
      hint.textContent = words.hint;
      controls.textContent = words.controls;
      follow.textContent = words.follow;
      full.textContent = words.full;
      leave.textContent = words.leave;
      close.textContent = words.close;
      Object.assign(open, { textContent: words.open, href: inThisApp(link) });
      picture.hidden = scan.hidden = address.hidden = !code?.picture;
      if (code?.picture) Object.assign(picture, { src: code.picture, alt: words.code });
      scan.textContent = words.scan;
      address.textContent = link.split("?")[0].replace(/^https?:\/\//, "");
      note.textContent = code?.note ?? "";
    },
    /** @param {{canStep: boolean, hasPicture: boolean, showsControls: boolean}} now */
    show({ canStep, hasPicture, showsControls }) {
      hint.hidden = !canStep;
      controls.disabled = !hasPicture;
      controls.ariaPressed = String(showsControls);
    },
  };
}
