// Saves the numbers behind a view as CSV.

import { el } from "./dom.js";
import { form } from "./forms.js";

/** A button that saves what `rows()` fetches, with the header first. */
export function csvButton(fileName, rows) {
  const save = async () => {
    const lines = (await rows()).map((row) => `${row.map(csvField).join(",")}\r\n`);
    // Excel takes a file for UTF-8 only if it starts with this mark.
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    el("a", { href, download: fileName }).click();
    URL.revokeObjectURL(href);
  };
  return form(save, el("button", "Download CSV"));
}

function csvField(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run these as formulas.
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}
