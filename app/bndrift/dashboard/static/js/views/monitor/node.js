// A node: its score against the threshold, and its table, baseline beside now.

import { here } from "../../addresses.js";
import { get } from "../../api.js";
import { cellBars } from "../../charts/bars.js";
import { SCORE_KEYS, scoreChart } from "../../charts/line.js";
import { el } from "../../dom.js";
import { csvButton } from "../../download.js";
import { batchCount, counted, moment, percent, whole } from "../../format.js";
import { isTested } from "../../graph/relations.js";
import { alertList, badge, card, legend, link, note, subheading, table } from "../../parts.js";
import { closeButton, opening } from "./opening.js";
import { zoom } from "./range.js";

const [FEW_ROWS, MANY_ROWS, ALL_ROWS] = [12, 500, 100_000];
const MOST_ALERTS = 3;

export async function load({ monitor, network, range }, { node, more }) {
  const rows = more ? MANY_ROWS : FEW_ROWS;
  if (isTested(node, monitor, network)) {
    return get(`monitors/${monitor.name}/table`, { node, until: range.until, rows });
  }
  const own = await get(`networks/${network.name}/table`, { node });
  return { rows: own.rows.slice(0, rows), rows_left_out: Math.max(own.rows.length - rows, 0) };
}

export function render({ monitor, network, incidents, range, series, panel }, query) {
  const { name, label, states } = network.nodes.find((each) => each.name === query.node);
  const scores = series.nodes.find(({ node }) => node === name);
  const alerts = incidents.filter(({ node }) => node === name);
  const untested = monitor.untested.find(({ node }) => node === name);
  const status = untested ? "untested" : (scores?.statuses.at(-1) ?? "no_data");
  const more = counted(panel.rows_left_out, "more row");
  return card(
    [name, badge(status)],
    [
      label && note(label),
      alerts.length > 0 && alertList(alerts.slice(0, MOST_ALERTS)),
      untested && note(`It is ${untested.reason}.`),
      !untested &&
        scores && [
          subheading("Score"),
          scoreChart(series, scores, alerts, zoom),
          legend(SCORE_KEYS),
        ],
      untested
        ? ownTable(panel, name, states)
        : comparedTable(panel, monitor, range, status === "drift"),
      panel.rows_left_out > 0 &&
        note(query.more ? `${more} left out.` : link(here({ more: 1 }), `Show ${more}`)),
      edgeLinks(monitor, name),
    ],
    closeButton(),
  );
}

const parentColumns = ([first]) =>
  Object.keys(first.parents).map((parent) => [parent, ({ parents }) => parents[parent]]);

function ownTable({ rows }, node, states) {
  const column = (state) => [
    `${node} = ${state}`,
    (row) => percent(row.probabilities[state]),
    "numeric",
  ];
  return [
    subheading("The network's table"),
    table(rows, [...parentColumns(rows), ...states.map(column)]),
  ];
}

function comparedTable({ node, states, rows, now }, monitor, { until }, isDrifting) {
  const allRows = async () =>
    flattened(await get(`monitors/${monitor.name}/table`, { node, until, rows: ALL_ROWS }));
  const column = (at) => [
    `${node} = ${states[at]}`,
    (row) =>
      cellBars(
        row.baseline?.[at] ?? null,
        row.now?.[at] ?? null,
        isDrifting && stoodOut(row, at, monitor),
      ),
  ];
  const columns = [...states.keys()]
    // A wide table scrolls, and the state that moved should be in sight.
    .sort((a, b) => (isDrifting && states.length > 2 ? moved(rows[0], b) - moved(rows[0], a) : 0))
    .map(column);
  const cases = ["Cases", (row) => whole(row.cases), "numeric"];
  const period = now ? `${batchCount(now.batches)} from ${moment(now.since)}` : "no batch yet";
  return [
    subheading("Baseline → now", csvButton(`${monitor.name}-table.csv`, allRows)),
    table(rows, [...parentColumns(rows), cases, ...columns]),
    legend([
      ["before", "Baseline"],
      ["after", `Now: ${period}`],
    ]),
  ];
}

/** How far a share moved, on a scale on which the standard error is the same for every share. */
function moved({ baseline, now }, at) {
  if (!baseline || !now) return 0;
  const [before, after] = [baseline, now].map((shares) => Math.asin(Math.sqrt(shares[at])));
  return Math.abs(after - before);
}

/** Whether a share moved by the least effect and by three standard errors. */
const stoodOut = (row, at, { min_effect }) =>
  moved(row, at) > Math.max(1.5 / Math.sqrt(row.cases), Math.SQRT2 * min_effect);

const flattened = ({ node, states, rows }) => [
  [...Object.keys(rows[0].parents), node, "baseline", "now", "cases"],
  ...rows.flatMap(({ parents, baseline, now, cases }) =>
    states.map((state, at) => [...Object.values(parents), state, baseline?.[at], now?.[at], cases]),
  ),
];

function edgeLinks({ latent_nodes }, node) {
  const edges = ["child", "parent"].flatMap((end) =>
    latent_nodes.filter((edge) => edge[end] === node),
  );
  const edgeLink = ({ parent, child }) =>
    el(
      "a.button",
      { href: opening({ parent, child }) },
      child === node ? `from ${parent}` : `to ${child}`,
    );
  const links = el("div.tools.edges", edges.map(edgeLink));
  return edges.length > 0 && [subheading("μ and ψ of its edges"), links];
}
