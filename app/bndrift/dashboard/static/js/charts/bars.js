// Probabilities before and after, as pairs of bars.

import { el } from "../dom.js";
import { percent } from "../format.js";

/** `pairs` are `{ title, about, before, after }`. All the bars share one scale from 0. */
export function pairedBars(pairs) {
  const longest = Math.max(...pairs.flatMap(({ before, after }) => [before, after]), 1e-9);
  const bar = (kind, words, share) => [
    el("span.note", words),
    el("span.track", el(`span.bar.${kind}`, { style: { width: `${(100 * share) / longest}%` } })),
    el("span.numeric", percent(share)),
  ];
  const pair = ({ title, about, before, after }) =>
    el(
      "li",
      el("p", el("strong", title), about && el("span.note", ` ${about}`)),
      el("div.pair", bar("before", "Before", before), bar("after", "After", after)),
    );
  return el("ul.bars", pairs.map(pair));
}

/** The same in a table's cell, on a scale from 0 to 1. */
export function cellBars(baseline, now, moved) {
  const bar = (kind, share) => el(`span.bar.${kind}`, { style: { width: `${100 * share}%` } });
  const sign = moved && (now > baseline ? " ▲" : " ▼");
  return el(
    "div.cell-bars",
    { class: moved ? "moved" : null },
    el("span.note", percent(baseline), " → "),
    el("span", percent(now), sign),
    bar("before", baseline),
    bar("after", now),
  );
}
