// Saves what a view shows as CSV.

import { el } from "./dom.js";

/** A button that saves `rows()`, the first of which is the header. */
export function csvButton(fileName, rows) {
  const save = () => {
    const lines = rows().map((row) => `${row.map(csvField).join(",")}\r\n`);
    // Excel takes a file for UTF-8 only if it starts with this mark.
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    el("a", { href, download: fileName }).click();
    URL.revokeObjectURL(href);
  };
  return el("button", { onclick: save }, "Download CSV");
}

function csvField(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run these as formulas.
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}
