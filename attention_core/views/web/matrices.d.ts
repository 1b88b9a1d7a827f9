export function createMatrices(root: HTMLElement, emit: Host["emit"]): View;
