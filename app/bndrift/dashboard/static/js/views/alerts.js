// All alerts, newest first.

import { here, monitorAddress } from "../addresses.js";
import { get, nextCursor } from "../api.js";
import { el } from "../dom.js";
import { alertList, choices, heading, link, note } from "../parts.js";

const STATES = { All: undefined, Firing: "firing", Resolved: "resolved" };

export const load = ({ query: { state, monitor, cursor } }) =>
  get("incidents", { state, monitor, cursor });

export function render({ items, next }, { query }) {
  const states = Object.entries(STATES).map(([words, state]) => [
    words,
    here({ state, cursor: null }),
    state === query.state,
  ]);
  const about = query.monitor && [
    "Of the monitor ",
    link(monitorAddress(query.monitor), query.monitor),
  ];
  const older = next && here({ cursor: nextCursor({ next }) });
  return [
    heading("Alerts", { about, tools: choices("State", states) }),
    el(
      "section.card",
      items.length ? alertList(items, { namingMonitor: true }) : note("There are none."),
      older && note(link(older, "Older alerts")),
    ),
  ];
}
