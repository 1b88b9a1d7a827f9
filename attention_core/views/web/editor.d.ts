export function createEditor(root: HTMLElement, emit: Host["emit"]): View;
