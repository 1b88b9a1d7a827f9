// Python sends every sentence as a template, so that the views hold no words of their own.

/** @param {string} template such as "{query} looks at {key}." @param {Record<string, string | number>} values */
export function fill(template, values) {
  return template.replace(/\{(\w+)\}/g, (whole, name) => String(values[name] ?? whole));
}
