// Draws axes.

import { svg, textWidth } from "../dom.js";

export const AXIS_HEIGHT = 22;

/** `ticks` are `{ x, label }`. */
export function bottomAxis(ticks, plot) {
  const y = plot.y + plot.height;
  return ticks.map(({ x, label }) => [
    svg("line.tick", { x1: x, x2: x, y1: y, y2: y + 4 }),
    svg("text.middle", { x, y: y + 17 }, label),
  ]);
}

export function leftAxis(axis, plot) {
  return axis.ticks.map((tick) => {
    const y = axis.at(tick);
    return [
      svg("line.grid", { x1: plot.x, x2: plot.x + plot.width, y1: y, y2: y }),
      svg("text.end", { x: plot.x - 6, y: y + 4 }, axis.label(tick)),
    ];
  });
}

export const leftAxisWidth = (axis) =>
  8 + Math.max(...axis.ticks.map((tick) => textWidth(axis.label(tick), 11)));

/** A path through `[x, y]` points, broken where one is null. A point alone shows as a dot. */
export const pathThrough = (points) =>
  points
    .map((point, index) => {
      const place = point?.map((value) => value.toFixed(1));
      return place ? (points[index - 1] ? `L${place}` : `M${place}h0`) : "";
    })
    .join("");
