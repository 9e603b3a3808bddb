// One alert: what changed, what that does, and the way to answer it.

import { monitorAddress } from "../addresses.js";
import { get, list } from "../api.js";
import { pairedBars } from "../charts/bars.js";
import { SCORE_KEYS, scoreChart } from "../charts/line.js";
import { el } from "../dom.js";
import { conditions, counted, moment, number } from "../format.js";
import { networkDrawing } from "../graph/drawing.js";
import { isTested, neighbourhood, relations } from "../graph/relations.js";
import { alertBadge, card, facts, heading, legend, link, note, table } from "../parts.js";
import { response } from "./alert-response.js";

const BATCHES_AROUND = 30;
const TITLES = {
  mechanism: ({ node }) => `${node} changed`,
  missing: ({ node }) => `${node} has missing values`,
  unknown_values: ({ node }) => `${node} has unknown values`,
  stale: ({ monitor }) => `${monitor} has had no batch`,
};

export async function load({ name: id }) {
  const alert = await get(`alerts/${id}`);
  const monitor = await get(`monitors/${alert.monitor}`);
  const [network, incidents] = await Promise.all([
    get(`networks/${monitor.network}`),
    list("incidents", {
      monitor: monitor.name,
      node: alert.node,
      since: alert.opened_at,
      until: alert.opened_at,
    }),
  ]);
  const incident = incidents.find((each) => each.id === alert.id) ?? alert;
  // After a reset, the monitor may no longer test the node.
  const isScored = alert.kind === "mechanism" && isTested(alert.node, monitor, network);
  return { alert, monitor, network, incident, ...(isScored && (await scoresAround(incident))) };
}

async function scoresAround({ monitor, node, onset_at, opened_at, resolved_at }) {
  const furthest = async (query) =>
    (await list(`monitors/${monitor}/batches`, { ...query, limit: BATCHES_AROUND })).at(-1)?.time;
  const [since, until] = await Promise.all([
    furthest({ until: onset_at ?? opened_at, order: "desc" }),
    resolved_at && furthest({ since: resolved_at }),
  ]);
  const series = await get(`monitors/${monitor}/score-series`, { node, nodes: 0, since, until });
  return { series, range: { since, until } };
}

export function render({ alert, monitor, network, incident, series, range }) {
  const addressOf = (query) => monitorAddress(monitor.name, { ...range, ...query });
  const about = [
    `Alert ${alert.id} of the monitor `,
    link(monitorAddress(monitor.name), monitor.name),
  ];
  const tools =
    series && el("a.button", { href: addressOf({ node: alert.node }) }, "Open the node");
  return [
    heading(TITLES[alert.kind](alert), { status: alertBadge(alert), about, tools }),
    el("section.card", el("p.sentence", alert.summary), timing(alert, incident)),
    el(
      "div.columns",
      el(
        "div.stack",
        alert.changes.length > 0 &&
          card("Before and after", pairedBars(alert.changes.map(changeBars(alert)))),
        alert.kind === "mechanism" && card("Impact", impact(alert)),
        series?.spans.length > 0 &&
          card("Score", [scoreChart(series, series.nodes[0], [incident]), legend(SCORE_KEYS)]),
      ),
      el(
        "div.stack",
        el("div.response", card("Response", response(alert))),
        place(alert, monitor, network, addressOf),
        alert.edges.length > 0 && card("Latent nodes", edgeTable(alert, addressOf)),
      ),
    ),
  ];
}

const timing = (alert, { onset_at }) =>
  facts({
    Onset: onset_at ? moment(onset_at) : null,
    Opened: moment(alert.opened_at),
    Resolved: alert.resolved_at && moment(alert.resolved_at),
    Score: alert.score && number(alert.score),
    "Effect (Hellinger)": alert.effect && number(alert.effect),
    "Hidden suspects": alert.suspects.join(", ") || null,
  });

const changeBars =
  ({ node, kind }) =>
  ({ parents, state, cases, before, after }) => ({
    title: kind === "mechanism" ? `${node} = ${state}` : `${node} is ${state}`,
    about: [conditions(parents) && `where ${conditions(parents)}`, counted(cases, "case")]
      .filter(Boolean)
      .join(" · "),
    before,
    after,
  });

function impact({ impact }) {
  if (impact === null) return note("It is still being worked out.");
  if (!impact.length) return note("The change moves no other node.");
  return pairedBars(impact.map((each) => ({ ...each, title: `${each.node} = ${each.state}` })));
}

function edgeTable({ id, edges }, addressOf) {
  const edgeLink = ({ parent, child }) =>
    link(addressOf({ parent, child, alert: id }), `${parent} → ${child}`);
  const moved = (name) => (edge) =>
    `${number(edge[`${name}_before`])} → ${number(edge[`${name}_after`])}`;
  return table(edges, [
    ["Edge", edgeLink],
    ["Cell", (edge) => `${edge.parent_state}, ${edge.child_state}`],
    ["μ", moved("mu"), "numeric"],
    ["ψ", moved("psi"), "numeric"],
  ]);
}

function place(alert, monitor, network, addressOf) {
  const family = relations(network);
  if (!family.has(alert.node)) return null;
  const names = neighbourhood(family, [alert.node], 1, 12);
  const drawing = networkDrawing({
    monitor,
    family,
    names,
    alerts: [alert],
    selected: [],
    addressOf,
  });
  return card("In the network", drawing);
}
