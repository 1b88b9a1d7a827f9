// Every text of the page that is cut off with no cue, or is covered wherever the page is scrolled to.
async () => {
  const main = document.querySelector("[data-testid=stMain]");
  const OPENED = ".al-journey-card"; // it lies over the picture until the visitor shuts it
  const header = document.querySelector("[data-testid=stHeader]");
  const faults = new Set();
  const fault = (kind, { node }) => faults.add(`${kind}: “${node.data.trim().slice(0, 40)}”`);
  const boxOf = (node) => {
    const range = new Range();
    range.selectNodeContents(node);
    return range.getBoundingClientRect();
  };

  /** An ellipsis tells of more text, and a faded edge or a scroll bar tells that a box scrolls. */
  function hasCue(box, style, isAcross) {
    if (!/auto|scroll/.test(isAcross ? style.overflowX : style.overflowY)) {
      return isAcross
        ? style.textOverflow === "ellipsis" && !/flex|grid/.test(style.display)
        : style.webkitLineClamp !== "none";
    }
    if (box.closest(".stButtonGroup")) return false; // its fade can fall between two buttons, where it does not show
    return (
      style.maskImage !== "none" ||
      (isAcross ? box.offsetHeight - box.clientHeight : box.offsetWidth - box.clientWidth) > 4
    );
  }

  /** False if the text is out of sight on purpose, or in part. */
  function isWhole(text) {
    const { left, right, top, bottom, height } = boxOf(text.node);
    const slack = height / 4; // a line's box is taller than its letters
    for (let box = text.holder; box !== main.parentElement; box = box.parentElement) {
      const [style, edge] = [getComputedStyle(box), box.getBoundingClientRect()];
      if (style.clipPath !== "none" || style.clip !== "auto") return false; // for screen readers
      if (style.overflow === "visible" || (/inline$|contents/.test(style.display) && !(box instanceof SVGSVGElement)))
        continue;
      if (edge.width <= 1 || edge.height <= 1) return false;
      const isAcross = style.overflowX !== "visible" && (left < edge.left - 2 || right > edge.right + 2);
      const isDown =
        box !== main && style.overflowY !== "visible" && (top < edge.top - slack || bottom > edge.bottom + slack);
      if (!isAcross && !isDown) continue;
      if (!hasCue(box, style, isAcross))
        fault(`cut off by ${box.tagName} ${box.getAttribute("class")?.split(" ")[0]}`, text);
      return false;
    }
    return true;
  }

  /** What is painted directly over the text's middle. */
  function cover({ holder }, x, y) {
    const all = document.elementsFromPoint(x, y);
    const above = all.slice(
      0,
      Math.max(
        all.findIndex((each) => each.contains(holder)),
        0,
      ),
    );
    const opacity = (each) =>
      Number(getComputedStyle(each).backgroundColor.match(/(?:^rgba.*,|\/) ([\d.]+)\)/)?.[1] ?? 1);
    const isPinnedName = (each) => each.matches("th") && each.closest("table") === holder.closest("table");
    return above.findLast(
      (each) =>
        !holder.contains(each) &&
        !isPinnedName(each) &&
        opacity(each) > 0.5 &&
        each.checkVisibility({ opacityProperty: true }),
    );
  }

  const texts = [];
  for (const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    const [node, holder] = [walker.currentNode, walker.currentNode.parentElement];
    const isShown =
      holder.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && boxOf(node).width > 0;
    if (node.data.trim() && isShown && !holder.closest("canvas, textarea, [inert]")) texts.push({ node, holder });
  }
  let unseen = texts.filter(isWhole);

  const everythingIsHit = document.head.appendChild(document.createElement("style"));
  everythingIsHit.textContent = "[data-testid=stMain] * { pointer-events: auto !important }";
  for (let top = 0; top < main.scrollHeight; top += innerHeight / 4) {
    main.scrollTo({ top, behavior: "instant" });
    unseen = unseen.filter((text) => {
      const range = new Range();
      range.selectNodeContents(text.node);
      const line = range.getClientRects()[0];
      const [x, y] = line ? [line.left + line.width / 2, line.top + line.height / 2] : [0, -1];
      if (y < header.offsetHeight || y >= innerHeight) return true;
      text.cover = cover(text, x, y);
      return text.cover && !(text.cover.closest(OPENED) && !text.holder.closest(OPENED));
    });
  }
  main.scrollTo({ top: 0, behavior: "instant" });
  everythingIsHit.remove();
  for (const text of unseen)
    if (text.cover) fault(`covered by ${text.cover.getAttribute("class")?.split(" ")[0]}`, text);
  return [...faults];
};
