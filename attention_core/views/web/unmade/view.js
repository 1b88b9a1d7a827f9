// Stands in for the part of a page below the first screen, and asks for it when the visitor gets there.

/** @type {(root: HTMLElement, host: Host) => View<object>} */
export default (root, host) => {
  root.dataset.view = "unmade";
  root.style.height = "100vh"; // so that even a jump to the page's end reaches it
  const observer = new IntersectionObserver((seen) => seen.some((each) => each.isIntersecting) && host.emit({}));
  return {
    update() {
      root.dataset.ready = "true";
      observer.disconnect();
      observer.observe(root);
    },
    destroy: () => observer.disconnect(),
  };
};
