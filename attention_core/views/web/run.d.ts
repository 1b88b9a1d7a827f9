export function mountRuns(): void;
