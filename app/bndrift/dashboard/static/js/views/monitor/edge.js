// An edge's latent node: μ and ψ of each cell over time, and its Beta density before and after.

import { go, here } from "../../addresses.js";
import { get, listAll } from "../../api.js";
import { densityChart } from "../../charts/density.js";
import { incidentBands, lineChart } from "../../charts/line.js";
import { el } from "../../dom.js";
import { csvButton } from "../../download.js";
import { counted, moment, number } from "../../format.js";
import { field, select } from "../../forms.js";
import { card, legend, link, note, subheading } from "../../parts.js";
import { closeButton } from "./opening.js";
import { zoom } from "./range.js";

const [FEW_CELLS, MANY_CELLS, HEIGHT] = [4, 100, 132];
const KEYS = [
  ["band", "Alert, from its onset"],
  ["before", "Density before (dashed)"],
  ["after", "Density after"],
];

/** An edge's cells move when the mechanism at either of its ends does. */
const incidentsOn = (incidents, { parent, child }) =>
  incidents.filter(({ node, kind }) => kind === "mechanism" && (node === parent || node === child));

export async function load({ monitor, range, incidents }, query) {
  const { parent, child, state, more } = query;
  const cells = more ? MANY_CELLS : FEW_CELLS;
  const path = `monitors/${monitor.name}`;
  const latent = await get(`${path}/latent-series`, {
    parent,
    child,
    ...range,
    parent_state: state,
    cells,
  });
  if (!latent.spans.length) return { latent };
  const alerts = incidentsOn(incidents, query);
  const alert = query.alert ? alerts.find(({ id }) => `${id}` === query.alert) : alerts[0];
  const batches = alert
    ? [alert.onset_batch, alert.opened_batch]
    : [latent.spans[0].last_batch, latent.spans.at(-1).last_batch];
  const [first, last] = await Promise.all(
    batches.map((batch) => listAll(`${path}/latent`, { parent, child, batch })),
  );
  return { latent, alert, before: alert ? withoutOwnCases(first) : first, after: last };
}

/** The cells as they stood just before their batch. */
function withoutOwnCases(cells) {
  const own = cells.reduce((sum, { count }) => sum + count, 0);
  return cells.map((cell) => ({
    ...cell,
    total: cell.total - cell.count,
    edge_cases: cell.edge_cases - own,
  }));
}

export function render({ monitor, network, incidents, range, panel }, query) {
  const { parent, child } = query;
  const { latent } = panel;
  const title = `${parent} → ${child}`;
  if (!latent.spans.length)
    return card(title, note("There is no batch in this time range."), closeButton());
  const { prior } =
    monitor.latent_nodes.find((each) => each.parent === parent && each.child === child) ?? monitor;
  const alerts = incidentsOn(incidents, query);
  const bands = incidentBands(alerts, latent.spans);
  const more = counted(latent.cells_left_out, "more cell");
  return card(
    title,
    [
      el("div.side-by-side", comparisonPicker(alerts, panel.alert), statePicker(network, query)),
      latent.cells.map((cell) => cellCharts(cell, query, panel, prior, bands)),
      legend(KEYS),
      latent.cells_left_out > 0 &&
        note(query.more ? `${more} left out.` : link(here({ more: 1 }), `Show ${more}`)),
    ],
    [
      csvButton(`${monitor.name}-latent.csv`, () =>
        allPoints(monitor, { parent, child, ...range }),
      ),
      closeButton(),
    ],
  );
}

function picker(label, parameter, options, chosen) {
  const onchange = ({ target }) => go(here({ [parameter]: target.value }));
  return field(label, select({ onchange, "data-key": label }, options, chosen));
}

function comparisonPicker(alerts, chosen) {
  const options = alerts.map(({ id, node, opened_at }) => [
    id,
    `the alert at ${node} of ${moment(opened_at)}`,
  ]);
  return picker(
    "Before and after",
    "alert",
    [...options, ["none", "the time range"]],
    chosen?.id ?? "none",
  );
}

function statePicker({ nodes }, { parent, state }) {
  const states = nodes.find(({ name }) => name === parent)?.states ?? [];
  const options = states.map((each) => [each, `${parent} = ${each}`]);
  return picker("Cells", "state", [["", "All, those that moved most first"], ...options], state);
}

function cellCharts(cell, { parent, child }, { latent, before, after }, prior, bands) {
  const title = `${parent} = ${cell.parent_state}, ${child} = ${cell.child_state}`;
  const curve = (symbol, { last, low, high }) =>
    lineChart({
      label: `${symbol} of ${title}`,
      spans: latent.spans,
      values: last,
      describe: (at) => [
        `${symbol}: ${number(last[at])}`,
        low[at] < high[at] && `From ${number(low[at])} to ${number(high[at])}`,
      ],
      height: HEIGHT,
      onRange: zoom,
      low,
      high,
      bands,
    });
  const [was, is] = [before, after].map((cells) => beta(cells, cell, prior));
  const figure = (caption, chart) => el("figure", el("figcaption", caption), chart);
  return [
    subheading(title),
    el(
      "div.multiples",
      figure("μ, the posterior mean", curve("μ", cell.mu)),
      figure("ψ, the density at the mode", curve("ψ", cell.psi)),
      was && is && figure("Beta density", densityChart(was, is, HEIGHT)),
    ),
  ];
}

function beta(cells, { parent_state, child_state }, prior) {
  const cell = cells.find(
    (each) => each.parent_state === parent_state && each.child_state === child_state,
  );
  return cell && { a: prior.alpha + cell.total, b: prior.beta + cell.edge_cases - cell.total };
}

async function allPoints({ name }, query) {
  const points = await listAll(`monitors/${name}/latent`, query);
  return [Object.keys(points[0]), ...points.map(Object.values)];
}
