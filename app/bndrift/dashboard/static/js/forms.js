// Forms that call the API, and show what went wrong beside their button.

import { el } from "./dom.js";

/** `act(fields, button)` runs on submit. While it is being filled in, its view does not refresh. */
export function form(act, ...content) {
  const failure = el("p.failure", { role: "alert" });
  const controls = el("fieldset", content);
  const element = el("form", controls, failure);
  element.addEventListener("input", () => element.classList.add("edited"));
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(element));
    failure.textContent = "";
    controls.disabled = true;
    try {
      await act(fields, event.submitter?.value);
    } catch (error) {
      failure.textContent = error.message;
    }
    controls.disabled = false;
  });
  return element;
}

export function field(label, control, hint) {
  return el("label.field", el("span", label), control, hint && el("small", hint));
}

export const checkbox = (name, words) =>
  el("label.check", el("input", { name, type: "checkbox" }), words);

/** A file input, which browsers already let a file be dropped on. */
export const fileInput = (name, attributes) =>
  el("input.drop", { type: "file", name, ...attributes });

/** `options` are `[value, words]`. */
export function select(attributes, options, chosen) {
  const option = ([value, words]) => el("option", { value, selected: value === chosen }, words);
  return el("select", attributes, options.map(option));
}

/** A button that opens a small panel under it. Sharing a name keeps all but one closed. */
export function dropdown(words, content) {
  const button = el("summary.button", words);
  const onkeydown = ({ key, currentTarget }) => {
    if (key !== "Escape") return;
    currentTarget.open = false;
    button.focus();
  };
  return el("details.dropdown", { name: "dropdown", onkeydown }, button, el("div.card", content));
}
