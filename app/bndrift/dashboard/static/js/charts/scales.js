// Maps values to pixels, and chooses the ticks of axes.

import { compact, day, minute, month, second, year } from "../format.js";

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const linear = (from, to) => (value) =>
  to[0] + ((value - from[0]) / (from[1] - from[0])) * (to[1] - to[0]);

/** An axis of round numbers that covers the values. */
export function linearAxis(values, pixels, count = 3) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (high - low <= 1e-9 * high) [low, high] = [0, high || 1];
  const magnitude = 10 ** Math.floor(Math.log10((high - low) / count));
  const step =
    magnitude * [1, 2, 5, 10].find((times) => times * magnitude * (count + 1) >= high - low);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  const digits = clamp(-Math.floor(Math.log10(step)), 0, 12);
  const label = (tick) => (step >= 100 ? compact(tick) : tick.toFixed(digits));
  return { at: linear([ticks[0], ticks.at(-1)], pixels), ticks, label };
}

export function percentAxis(shares, pixels) {
  const { at, ticks, label } = linearAxis(
    shares.map((share) => 100 * share),
    pixels,
    5,
  );
  return {
    at: (share) => at(100 * share),
    ticks: ticks.map((tick) => tick / 100),
    label: (share) => `${label(100 * share)}%`,
  };
}

/** Linear near 0 and logarithmic far above it, since a score can be 3 or 3,000. Below 0 is 0. */
export function scoreAxis(values, pixels) {
  const bend = (score) => Math.asinh(Math.max(score, 0) / 4);
  const high = 1.4 * Math.max(...values, 8);
  const scale = linear([0, bend(high)], pixels);
  const powers = Array.from({ length: Math.floor(Math.log10(high)) }, (_, n) => 10 ** (n + 1));
  return { at: (score) => scale(bend(score)), ticks: [0, ...powers], label: compact };
}

/** Each span of batches gets a column of the same width, however the batches are timed. */
export function columnAxis(spans, [left, right]) {
  const step = (right - left) / spans.length;
  const middle = (index) => left + (index + 0.5) * step;
  return {
    step,
    middle,
    start: (index) => left + index * step,
    index: (x) => clamp(Math.floor((x - left) / step), 0, spans.length - 1),
    ticks: spaced(spans[0].label ? numbered(spans) : dated(spans), middle, right),
  };
}

// Each is the length of an ISO time's part that names the unit, and the format of its ticks.
const UNITS = [
  [4, year],
  [7, month],
  [10, day],
  [13, (time) => `${day(time)} ${minute(time)}`],
  [16, minute],
  [19, second],
];

/** The columns in which a unit begins, for the longest unit that has a few of them. */
function dated(spans) {
  const beginnings = UNITS.map(([length, format]) =>
    spans.flatMap(({ until }, index) => {
      const before = spans[index - 1]?.until ?? spans[0].since;
      return until.slice(0, length) === before.slice(0, length) ? [] : [[index, format(until)]];
    }),
  );
  const few = beginnings.find(
    (ticks) => ticks.length >= Math.min(3, beginnings.at(-1).length || 1),
  );
  return few ?? [[0, day(spans[0].since)]];
}

const numbered = (spans) => spans.map(({ label }, index) => [index, label]);

function spaced(candidates, middle, right) {
  const ticks = [];
  const room = 30 + 6.5 * Math.max(...candidates.map(([, label]) => label.length));
  for (const [index, label] of candidates) {
    const x = middle(index);
    const fits = x - (ticks.at(-1)?.x ?? -Infinity) >= room && x + 3 * label.length < right + 12;
    if (fits) ticks.push({ x, label });
  }
  return ticks;
}
