export function createHead(root: HTMLElement, emit: Host["emit"]): View;
