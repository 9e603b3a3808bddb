// An alert's notes, and the form that acknowledges or accepts it.

import { redraw } from "../addresses.js";
import { send } from "../api.js";
import { el } from "../dom.js";
import { moment } from "../format.js";
import { field, form } from "../forms.js";
import { note } from "../parts.js";

export function response(alert) {
  const noteItem = ({ time, action, note: text }) =>
    el(
      "li",
      el("p", text),
      note(`${action === "accept" ? "Accepted" : "Acknowledged"} ${moment(time)}`),
    );
  const act = async ({ note }, action) => {
    if (action === "undo") await send("DELETE", `alerts/${alert.id}/accept`);
    else await send("POST", `alerts/${alert.id}/${action}`, { body: { note: note || null } });
    redraw();
  };
  return [
    alert.notes.length > 0 && el("ul.notes", alert.notes.map(noteItem)),
    form(act, controls(alert)),
  ];
}

function controls({ state, kind, resolution }) {
  const button = (value, words, hint) =>
    el("div.action", el("button", { value }, words), note(hint));
  const firing = state === "firing";
  const accepting = ["missing", "unknown_values"].includes(kind)
    ? "The change is the new normal, and such cases stay untested. A renamed value needs a new " +
      "network and a reset; a renamed column needs the monitor's columns option."
    : "The change is the new normal.";
  return [
    field("Note", el("textarea", { name: "note", rows: 2, maxlength: 10_000 })),
    button(
      "acknowledge",
      "Acknowledge",
      firing ? "You have seen it. It keeps firing." : "You have seen it.",
    ),
    firing && kind !== "stale" && button("accept", "Accept", accepting),
    resolution === "accepted" && button("undo", "Take back", "Undo the accept."),
  ];
}
