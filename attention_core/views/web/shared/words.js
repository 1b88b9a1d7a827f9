// Python sends every sentence as a template, so that the views hold no words of their own.

/** @param {string} template such as "{query} looks at {key}." @param {Record<string, string | number>} values */
export function fill(template, values) {
  return template.replace(/\{(\w+)\}/g, (whole, name) => String(values[name] ?? whole));
}

let quotation = "“{label}”";

/** @param {string} template the quotation marks of the page's language, around {label} */
export function quoteAs(template) {
  quotation = template;
}

/** Right-to-left text is isolated, so that it cannot reorder its neighbours. @param {string} label */
export const quoted = (label) => fill(quotation, { label: /^[ -~]*$/.test(label) ? label : `\u2068${label}\u2069` });
