// One monitor: its network and scores, with a node or an edge opened beside them.

import { address, here, redraw } from "../addresses.js";
import { call, get, list } from "../api.js";
import { HEAT_KEYS, heatMap } from "../charts/heat-map.js";
import { el } from "../dom.js";
import { batchCount, counted, moment } from "../format.js";
import { dropdown, field, fileInput, form } from "../forms.js";
import { isTested } from "../graph/relations.js";
import { alertList, badge, card, facts, heading, legend, link, note } from "../parts.js";
import * as edge from "./monitor/edge.js";
import { networkCard } from "./monitor/network.js";
import * as node from "./monitor/node.js";
import { opening } from "./monitor/opening.js";
import { rangeOf, rangePicker, usualPreset, zoom } from "./monitor/range.js";

const [MOST_ALERTS, MOST_INCIDENTS, HEAT_ROWS] = [20, 5000, 40];

const panelOf = (query) => (query.node ? node : query.parent && query.child ? edge : null);

export async function load({ name, query }) {
  const monitor = await get(`monitors/${name}`);
  const alerts = (filter) => list("incidents", { monitor: name, ...filter, limit: MOST_INCIDENTS });
  const [network, firing] = await Promise.all([
    get(`networks/${monitor.network}`),
    alerts({ state: "firing" }),
  ]);
  const usual = await usualPreset(monitor, network);
  const range = rangeOf(query, usual, monitor);
  const inRange = await alerts(range);
  const incidents = inRange.filter(({ resolution }) => resolution !== "withdrawn");
  const known = { monitor, usual, range, network, incidents, firing };
  const [series, panel] = await Promise.all([
    get(`monitors/${name}/score-series`, {
      ...range,
      points: innerWidth < 700 ? 100 : 400,
      nodes: query.rows === "all" ? network.nodes.length : HEAT_ROWS,
      node: isTested(query.node, monitor, network) ? query.node : null,
    }),
    panelOf(query)?.load(known, query),
  ]);
  return { ...known, series, panel };
}

export function render(data, { query }) {
  const { monitor } = data;
  const about = [
    `Network ${monitor.network}`,
    batchCount(monitor.batches),
    counted(monitor.cases, "case"),
    monitor.last_batch_at && `last batch ${moment(monitor.last_batch_at)}`,
  ];
  const panel = panelOf(query)?.render(data, query);
  const [network, scores] = [networkCard(data, query), scoresCard(data, query)];
  return [
    heading(monitor.name, {
      status: badge(monitor.status),
      about: about.filter(Boolean).join(" · "),
      tools: [
        rangePicker(query, data.usual, data.range),
        dropdown("Send a batch", batchForm(monitor)),
      ],
    }),
    panel
      ? el("div.columns.opened", el("div.stack", network, scores), panel)
      : [
          el(
            "div.columns.closed",
            network,
            el("div.stack", alertsCard(data), optionsCard(monitor)),
          ),
          scores,
        ],
  ];
}

function alertsCard({ monitor, incidents, firing, range }) {
  const alerts = range.until
    ? incidents
    : [...firing, ...incidents.filter((each) => each.resolution)];
  const none = note(range.since || range.until ? "None in this time range." : "None so far.");
  return card(
    "Alerts",
    alerts.length ? alertList(alerts.slice(0, MOST_ALERTS)) : none,
    link(address("alerts", { monitor: monitor.name }), "All alerts"),
  );
}

const optionsCard = ({ baseline, warmup, false_alarm_rate, min_effect, expect_every }) =>
  el(
    "section.card",
    facts({
      Baseline: baseline === "data" ? `First ${batchCount(warmup)}` : "The network",
      "False-alarm rate": `${false_alarm_rate}`,
      "Least effect": `${min_effect}`,
      "Batch expected every": expect_every,
    }),
  );

function scoresCard({ monitor, series }, query) {
  if (!monitor.batches) return card("Scores", firstBatch(monitor));
  if (!series.nodes.length) return card("Scores", note("No node was scored in this time range."));
  const each = series.spans[0].batches;
  const columns =
    each > 1 ? `Each column is the peak of ${each} batches.` : "Each column is a batch.";
  const more = series.nodes_left_out;
  return card(
    "Scores",
    [
      heatMap(series, {
        selected: query.node,
        addressOf: (name) => opening({ node: name }),
        onRange: zoom,
      }),
      legend(HEAT_KEYS),
      more > 0 && note(link(here({ rows: "all" }), `Show ${counted(more, "more node")}`)),
    ],
    note(`${columns} Drag to zoom.`),
  );
}

const firstBatch = ({ name }) => [
  note("There is no batch yet. Use “Send a batch” above, or post one:"),
  el("pre", `curl --data-binary @cases.csv ${address(`v1/monitors/${name}/batches`)}`),
];

function batchForm({ name }) {
  const submit = async ({ table }) => {
    await call("POST", `monitors/${name}/batches`, { body: table });
    redraw();
  };
  return form(
    submit,
    field("Table", fileInput("table", { required: true })),
    el("button.primary", "Send"),
  );
}
