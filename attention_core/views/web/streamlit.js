// Mounts a view as a Streamlit component. A view is (root, emit) => { update(data), destroy() }.
import { el } from "./dom.js";
import { decode } from "./payload.js";

export function component(createView) {
  const mounted = new WeakMap();
  return ({ parentElement, data, setTriggerValue }) => {
    if (!mounted.has(parentElement)) {
      const root = parentElement.appendChild(el("div", "al"));
      const instance = { root };
      instance.view = createView(root, (event) => instance.send("event", event));
      mounted.set(parentElement, instance);
    }
    const instance = Object.assign(mounted.get(parentElement), { send: setTriggerValue });
    instance.view.update(decode(data));
    return () => {
      instance.view.destroy?.();
      instance.root.remove();
      mounted.delete(parentElement);
    };
  };
}
