// A monitor's latest scores, small enough for a row of a table.

import { svg } from "../dom.js";
import { batchCount } from "../format.js";
import { scoreAxis } from "./scales.js";

const [COLUMNS, STEP, HEIGHT] = [40, 4, 30];
// The axis is made for scores, of which this is a usual threshold.
const THRESHOLD = 6;

/** `ratios` are scores over their threshold, which is the dashed line. */
export function sparkline(ratios) {
  const y = scoreAxis(
    [...ratios, 2].map((ratio) => THRESHOLD * ratio),
    [HEIGHT - 2, 0],
  );
  const bar = (ratio, index) => {
    const top = y.at(THRESHOLD * ratio);
    const x = (COLUMNS - ratios.length + index) * STEP;
    const kind = ratio >= 1 ? "over" : "under";
    return (
      ratio !== null && svg(`rect.${kind}`, { x, y: top, width: STEP - 1, height: HEIGHT - top })
    );
  };
  const over = ratios.filter((ratio) => ratio >= 1).length;
  const words = `Over the threshold in ${over} of the last ${batchCount(ratios.length)}`;
  return svg(
    "svg.sparkline",
    { viewBox: `0 0 ${COLUMNS * STEP} ${HEIGHT}`, role: "img" },
    svg("title", words),
    ratios.map(bar),
    svg("path.threshold", { d: `M0,${y.at(THRESHOLD)}h${COLUMNS * STEP}` }),
  );
}
