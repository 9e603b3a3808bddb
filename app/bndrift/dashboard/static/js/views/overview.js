// Firing alerts, then every monitor and classifier.

import { address, monitorAddress } from "../addresses.js";
import { list, listAll } from "../api.js";
import { sparkline } from "../charts/sparkline.js";
import { el } from "../dom.js";
import { counted, moment, whole } from "../format.js";
import { alertList, badge, card, heading, link, note, table } from "../parts.js";
import * as newMonitor from "./new-monitor.js";

const MOST_ALERTS = 8;
const URGENCY = ["drift", "stale", "no_data", "warming_up", "ok"];

export async function load() {
  const [monitors, firing, classifiers] = await Promise.all([
    listAll("trends"),
    list("incidents", { state: "firing", limit: MOST_ALERTS + 1 }),
    listAll("classifiers"),
  ]);
  return { monitors, firing, classifiers };
}

export function render({ monitors, firing, classifiers }) {
  if (!monitors.length && !classifiers.length) return newMonitor.render();
  const troubled = monitors.filter(({ status }) => status === "drift" || status === "stale");
  const about = `${counted(monitors.length, "monitor")}, ${troubled.length || "none"} with a firing alert`;
  return [
    heading("Overview", { about, tools: el("a.button", { href: address("new") }, "New monitor") }),
    firing.length > 0 && card("Firing alerts", firingList(firing)),
    monitors.length > 0 && card("Monitors", monitorTable(monitors)),
    classifiers.length > 0 && card("Classifiers", classifierTable(classifiers)),
  ];
}

const firingList = (firing) => [
  alertList(firing.slice(0, MOST_ALERTS), { namingMonitor: true }),
  firing.length > MOST_ALERTS &&
    note(link(address("alerts", { state: "firing" }), "All firing alerts")),
];

function monitorTable(monitors) {
  const urgency = ({ status }) => URGENCY.indexOf(status);
  return table(
    monitors.toSorted((a, b) => urgency(a) - urgency(b)),
    [
      ["Monitor", ({ name }) => link(monitorAddress(name), el("strong", name))],
      ["Status", ({ status }) => badge(status)],
      ["Latest scores", ({ trend }) => sparkline(trend)],
      ["Last batch", ({ last_batch_at }) => moment(last_batch_at)],
      ["Network", ({ network }) => network, "wide-only"],
      ["Batches", ({ batches }) => whole(batches), "numeric wide-only"],
      ["Cases", ({ cases }) => whole(cases), "numeric wide-only"],
    ],
  );
}

const classifierTable = (classifiers) =>
  table(classifiers, [
    ["Classifier", ({ name }) => link(address(`classifiers/${name}`), el("strong", name))],
    ["Predicts", ({ label }) => label],
    ["Concepts", ({ concepts }) => whole(concepts), "numeric"],
    ["Batches", ({ batches }) => whole(batches), "numeric wide-only"],
    ["Cases", ({ cases }) => whole(cases), "numeric wide-only"],
  ]);
