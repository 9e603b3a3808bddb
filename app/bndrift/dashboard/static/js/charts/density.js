// The Beta density of a latent node's cell, at two times.

import { responsive, svg } from "../dom.js";
import { number } from "../format.js";
import { AXIS_HEIGHT, bottomAxis, pathThrough } from "./axes.js";
import { clamp, linearAxis } from "./scales.js";

const [STEPS, DEVIATIONS] = [80, 5];

/** Each of `before` and `after` is `{ a, b }`, the parameters of a Beta distribution. */
export function densityChart(before, after, height) {
  const curves = [before, after].map(density);
  const peak = Math.max(...curves.flat().map(([, value]) => value));
  const mean = ({ a, b }) => number(a / (a + b));
  return responsive("div.chart", height, (width) => {
    const plot = { x: 20, y: 14, width: width - 40, height: height - AXIS_HEIGHT - 14 };
    const x = linearAxis(
      curves.flat().map(([p]) => p),
      [plot.x, plot.x + plot.width],
      2,
    );
    const floor = plot.y + plot.height;
    const outline = (curve) =>
      pathThrough(
        [[curve[0][0], 0], ...curve, [curve.at(-1)[0], 0]].map(([p, value]) => [
          x.at(p),
          floor - (plot.height * value) / peak,
        ]),
      );
    const every = Math.ceil((x.ticks.length * 7 * x.label(0).length) / plot.width);
    const ticks = x.ticks.filter((_, index) => index % every === 0);
    return svg(
      "svg",
      { width, height, role: "img" },
      svg("title", `Beta densities with μ ${mean(before)} before and ${mean(after)} after`),
      svg("path.grid", { d: `M${plot.x},${floor}h${plot.width}` }),
      bottomAxis(
        ticks.map((tick) => ({ x: x.at(tick), label: x.label(tick) })),
        plot,
      ),
      svg("path.density.before", { d: outline(curves[0]) }),
      svg("path.density.after", { d: outline(curves[1]) }),
    );
  });
}

/** `[p, density]` around the mean. Scaling it to an area of 1 spares the Beta function. */
function density({ a, b }) {
  const mean = a / (a + b);
  const reach = DEVIATIONS * Math.sqrt((mean * (1 - mean)) / (a + b + 1));
  const [low, high] = [clamp(mean - reach, 0, 1), clamp(mean + reach, 0, 1)];
  const step = (high - low) / STEPS;
  const places = Array.from({ length: STEPS }, (_, index) => low + (index + 0.5) * step);
  const heights = places.map((p) =>
    Math.exp((a - 1) * Math.log(p / mean) + (b - 1) * Math.log((1 - p) / (1 - mean))),
  );
  const area = step * heights.reduce((sum, value) => sum + value);
  return places.map((p, index) => [p, heights[index] / area]);
}
