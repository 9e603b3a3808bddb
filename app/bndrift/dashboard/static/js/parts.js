// The pieces that views are made of.

import { alertAddress, monitorAddress } from "./addresses.js";
import { el } from "./dom.js";
import { moment } from "./format.js";

// Each has a sign and a word, so that colour is never the only cue.
const STATUSES = {
  drift: ["▲", "Drift", "bad"],
  firing: ["▲", "Firing", "bad"],
  acknowledged: ["◆", "Acknowledged", "warn"],
  stale: ["◆", "Stale", "warn"],
  ok: ["✓", "OK", "good"],
  returned: ["✓", "Returned", "good"],
  accepted: ["✓", "Accepted", "good"],
  warming_up: ["◔", "Warming up", "info"],
  no_data: ["○", "No data", "plain"],
  untested: ["–", "Not tested", "plain"],
  superseded: ["→", "Superseded", "plain"],
  withdrawn: ["×", "Withdrawn", "plain"],
};

export const statusWord = (status) => STATUSES[status][1];

export function badge(status) {
  const [sign, word, tone] = STATUSES[status];
  return el(`span.badge.${tone}`, el("span", { "aria-hidden": true }, sign), word);
}

export const alertBadge = (alert) =>
  badge(alert.resolution ?? (alert.acknowledged ? "acknowledged" : "firing"));

export const link = (href, ...content) => el("a", { href }, content);
export const note = (...content) => el("p.note", content);

export function heading(title, { status, about, tools } = {}) {
  const words = el("div", el("div.title", el("h1", title), status), about && note(about));
  return el("header.heading", words, el("div.tools", tools));
}

export function card(title, content, tools) {
  return el("section.card", el("header", el("h2", title), el("div.tools", tools)), content);
}

export const subheading = (title, tools) => el("header", el("h3", title), tools);

/** Named values in a row. Those that are null are left out. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value !== null);
  return el(
    "dl.facts",
    given.map(([name, value]) => el("div", el("dt", name), el("dd", value))),
  );
}

/** `columns` are `[title, item => content, class]`. */
export function table(items, columns) {
  const titles = columns.map(([title, , kind]) => el("th", { class: kind, scope: "col" }, title));
  const row = (item) =>
    el(
      "tr",
      columns.map(([, cell, kind]) => el("td", { class: kind }, cell(item))),
    );
  return el("div.scrolls", el("table", el("thead", el("tr", titles)), el("tbody", items.map(row))));
}

/** Links of which one is in force: `[words, href, is chosen]`. */
export function choices(label, options) {
  const option = ([words, href, chosen]) =>
    el("a", { href, "aria-current": chosen, "data-key": `${label} ${words}` }, words);
  return el("nav.choices", { "aria-label": label }, options.map(option));
}

/** `keys` are `[class of the swatch, words]`. */
export function legend(keys) {
  const key = ([kind, words]) => el("li", el("span.swatch", { class: kind }), words);
  return el("ul.legend", keys.filter(Boolean).map(key));
}

export function alertList(alerts, { namingMonitor = false } = {}) {
  const item = (alert) =>
    el(
      "li",
      alertBadge(alert),
      el(
        "div",
        link(alertAddress(alert.id), alert.summary),
        note(
          namingMonitor && [link(monitorAddress(alert.monitor), alert.monitor), " · "],
          moment(alert.opened_at),
          alert.resolved_at && ` to ${moment(alert.resolved_at)}`,
        ),
      ),
    );
  return el("ul.alerts", alerts.map(item));
}
