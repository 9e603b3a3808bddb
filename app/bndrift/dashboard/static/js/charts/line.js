// A value over time, with its alerts marked.

import { responsive, svg } from "../dom.js";
import { number, spanTitle } from "../format.js";
import { AXIS_HEIGHT, bottomAxis, leftAxis, leftAxisWidth, pathThrough } from "./axes.js";
import { cursor } from "./cursor.js";
import { columnAxis, linearAxis, scoreAxis } from "./scales.js";

const TOP = 14;
const LEAST_STEP_FOR_DOTS = 9;

/**
 * `values` has a number or null for each span, and `low` and `high` may give each one's extremes.
 * `bands` are `{ first, last }` columns, and `describe(column)` gives lines for the tooltip.
 */
export function lineChart({ height = 180, axis = linearAxis, bands = [], ...chart }) {
  const { label, spans, values, low, high, thresholds, onRange } = chart;
  return responsive("div.chart", height, (width) => {
    const drawn = [values, low, high, thresholds].flat().filter(Number.isFinite);
    const y = axis(drawn.length ? drawn : [0], [height - AXIS_HEIGHT, TOP]);
    const left = leftAxisWidth(y);
    const plot = { x: left, y: TOP, width: width - left - 8, height: height - AXIS_HEIGHT - TOP };
    const x = columnAxis(spans, [plot.x, plot.x + plot.width]);
    const points = (some) =>
      some.map((value, at) => (value === null ? null : [x.middle(at), y.at(value)]));
    const describe = (at) => [spans[at].title ?? spanTitle(spans[at]), ...chart.describe(at)];
    const dots = x.step >= LEAST_STEP_FOR_DOTS ? points(values).filter(Boolean) : [];
    return svg(
      "svg",
      { width, height },
      drawBands(bands, x, plot),
      leftAxis(y, plot),
      bottomAxis(x.ticks, plot),
      thresholds && svg("path.threshold", { d: pathThrough(points(thresholds)) }),
      low && svg("path.extremes", { d: pathThrough([...points(high), ...points(low).reverse()]) }),
      svg("path.line", { d: pathThrough(points(values)) }),
      dots.map(([cx, cy]) => svg("circle.dot", { cx, cy, r: 2.25 })),
      cursor({ label, spans, x, plot, describe, onRange }),
    );
  });
}

/** They make one path, so that where they overlap is no darker than the rest. */
function drawBands(bands, x, plot) {
  const box = ({ first, last }) => {
    const width = Math.max(x.step * (last - first + 1), 1.5);
    return `M${x.start(first)},${plot.y}h${width}v${plot.height}h${-width}z`;
  };
  const flag = ({ first, beganEarlier }) =>
    !beganEarlier && svg("path.flag", { d: `M${x.middle(first)},${plot.y - 10}l4.5,8h-9z` });
  return [svg("path.band", { d: bands.map(box).join("") }), bands.map(flag)];
}

/** The columns that each incident covers, from its onset. */
export function incidentBands(incidents, spans) {
  const [starts, ends] = ["since", "until"].map((end) =>
    spans.map((span) => Date.parse(span[end])),
  );
  return incidents.flatMap(({ onset_at, opened_at, resolved_at, resolution }) => {
    const onset = Date.parse(onset_at ?? opened_at);
    const first = ends.findIndex((end) => end >= onset);
    // The batch that ends an alert is no part of it, unless it was accepted there.
    const stop = resolution ? Date.parse(resolved_at) + (resolution === "accepted") : Infinity;
    const last = starts.findLastIndex((start) => start < stop);
    return first >= 0 && first <= last ? [{ first, last, beganEarlier: onset < starts[0] }] : [];
  });
}

export function scoreChart({ spans, thresholds }, { node, scores }, incidents, onRange) {
  return lineChart({
    label: `Score of ${node}`,
    axis: scoreAxis,
    values: scores,
    bands: incidentBands(incidents, spans),
    describe: (at) => scoreLines(spans[at], scores[at], thresholds[at]),
    spans,
    thresholds,
    onRange,
  });
}

export const scoreLines = (span, score, threshold) => [
  `${span.batches > 1 ? "Highest score" : "Score"}: ${number(score)}`,
  `Threshold: ${number(threshold)}`,
];

export const SCORE_KEYS = [
  ["line", "Score"],
  ["threshold", "Threshold"],
  ["band", "Alert, from its onset"],
];
