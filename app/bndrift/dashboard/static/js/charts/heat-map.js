// Every node's score over time.

import { go } from "../addresses.js";
import { responsive, svg, textWidth } from "../dom.js";
import { shortened, spanTitle } from "../format.js";
import { statusWord } from "../parts.js";
import { AXIS_HEIGHT, bottomAxis } from "./axes.js";
import { cursor } from "./cursor.js";
import { scoreLines } from "./line.js";
import { columnAxis } from "./scales.js";

// A cell's level is how many of these multiples of the threshold its score has reached.
const LEVELS = [0.25, 0.5, 1, 5, 25];

export const HEAT_KEYS = [
  ["heat-none", "No score"],
  ["heat-0", "Calm"],
  ["heat-1", "¼"],
  ["heat-2", "½"],
  ["heat-3", "1"],
  ["heat-4", "5"],
  ["heat-5", "25 × the threshold"],
  ["heat-alert", "Alert firing"],
];

export function heatMap(series, { selected, addressOf, onRange }) {
  const { spans, thresholds, nodes } = series;
  const rowHeight = nodes.length > 12 ? 17 : 24;
  const height = nodes.length * rowHeight + AXIS_HEIGHT;
  const describe = (at, row) => [
    `${nodes[row].node}: ${statusWord(nodes[row].statuses[at])}`,
    spanTitle(spans[at]),
    ...scoreLines(spans[at], nodes[row].scores[at], thresholds[at]),
  ];
  const onOpen = (row) => go(addressOf(nodes[row].node));
  return responsive("div.chart.heat-map", height, (width) => {
    const names = nodes.map(({ node }) => shortened(node, Math.min(Math.floor(width / 26), 32)));
    const left = 10 + Math.max(...names.map((name) => textWidth(name, 11)));
    const plot = { x: left, y: 0, width: width - left - 8, height: height - AXIS_HEIGHT };
    const x = columnAxis(spans, [plot.x, plot.x + plot.width]);
    const nameOf = ({ node }, row) =>
      svg(
        "a",
        { href: addressOf(node), tabindex: -1, "aria-current": node === selected },
        svg(
          "text.end",
          { x: left - 8, y: (row + 0.5) * rowHeight + 3.5 },
          names[row],
          svg("title", node),
        ),
      );
    const label = "Scores by node and time";
    return svg(
      "svg",
      { width, height },
      nodes.map(nameOf),
      drawCells(series, x, rowHeight),
      bottomAxis(x.ticks, plot),
      cursor({ label, spans, x, plot, rows: nodes.length, describe, onOpen, onRange }),
    );
  });
}

/** One path for each level, which draws far faster than an element for each cell. */
function drawCells({ nodes, thresholds }, x, rowHeight) {
  const paths = Object.fromEntries(HEAT_KEYS.map(([kind]) => [kind, ""]));
  const gap = x.step >= 8 ? 2 : 0;
  nodes.forEach(({ scores, statuses }, row) => {
    const y = row * rowHeight;
    scores.forEach((score, at) => {
      const level = LEVELS.filter((times) => score >= times * thresholds[at]).length;
      const [left, right] = [Math.round(x.start(at)), Math.round(x.start(at + 1)) - gap];
      const box = (top, height) =>
        `M${left},${top}H${Math.max(right, left + 1)}v${height}H${left}z`;
      paths[`heat-${score === null ? "none" : level}`] += box(y, rowHeight - 2);
      if (statuses[at] === "drift") paths["heat-alert"] += box(y + rowHeight - 5, 3);
    });
  });
  return Object.entries(paths).map(([kind, d]) => svg(`path.${kind}`, { d }));
}
