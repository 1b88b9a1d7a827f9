export function createGrid(root: HTMLElement, emit: Host["emit"]): View;
