// Turns a layout into shapes, running downwards or sideways, whichever fits a screen better.

import { clamp } from "../charts/scales.js";
import { layOut } from "./layout.js";

const NODE_HEIGHT = 26;
const ARROW = 6;
// How far an edge may stray from its place within a layer, without touching the box beside it.
const LEEWAY = 9;
// Downwards is the custom, so sideways must let the picture be this much larger.
const SIDEWAYS_GAIN = 1.4;

/** Gives the picture's size, each node's centre and size, and each edge's line and arrowhead. */
export function geometry(names, edges, widthOf) {
  const down = shapes(
    layOut(names, edges, (name) => [widthOf(name), NODE_HEIGHT]),
    (x, y) => [x, y],
  );
  const sideways = shapes(
    layOut(names, edges, (name) => [NODE_HEIGHT, widthOf(name)]),
    (x, y) => [y, x],
  );
  const fit = ({ width, height }) => Math.min(700 / width, 560 / height, 1);
  return fit(sideways) > SIDEWAYS_GAIN * fit(down) ? sideways : down;
}

/** `turn` takes the layout's coordinates to the picture's. */
function shapes({ boxes, routes, breadth, depth }, turn) {
  const node = (box) => {
    const [[x, y], [width, height]] = [turn(box.x, box.y), turn(box.breadth, box.depth)];
    return { x, y, width, height };
  };
  const edge = ({ parent, child, points }) => {
    const places = waypoints(points);
    return { parent, child, line: curve(places, turn), arrow: arrowhead(places.at(-1), turn) };
  };
  const [width, height] = turn(breadth, depth);
  return {
    width,
    height,
    nodes: new Map([...boxes].map(([name, box]) => [name, node(box)])),
    edges: routes.map(edge),
  };
}

/** An edge leaves and meets a box on the side that it comes from, so that arrows stay apart. */
const port = (box, other) =>
  box.x + 0.38 * box.breadth * Math.tanh((other.x - box.x) / (box.breadth + 60));

/** Each is `[x, y, slope]`. */
function waypoints(points) {
  const [first, last] = [points[0], points.at(-1)];
  return [
    [port(first, points[1]), first.y + first.depth / 2, 0],
    ...points.slice(1, -1).flatMap((point, at) => crossing(points[at], point, points[at + 2])),
    [port(last, points.at(-2)), last.y - last.depth / 2 - ARROW - 1, 0],
  ];
}

/** An edge keeps its slant through a layer, or else a long one would look like a staircase. */
function crossing(before, { x, y, depth }, after) {
  const slopes = [before, after].map((other) => (other.x - x) / (other.y - y));
  const gentler = clamp(0, Math.min(...slopes), Math.max(...slopes));
  const slope = clamp(gentler, (-2 * LEEWAY) / depth, (2 * LEEWAY) / depth);
  return [-0.3, 0.3].map((part) => [x + slope * part * depth, y + part * depth, slope]);
}

function curve(places, turn) {
  const bends = places.slice(1).map(([x, y, slope], index) => {
    const [fromX, fromY, fromSlope] = places[index];
    const half = (y - fromY) / 2;
    const handles = [fromX + fromSlope * half, x - slope * half].map((at) => turn(at, y - half));
    return `C${handles.join(" ")} ${turn(x, y)}`;
  });
  return `M${turn(...places[0])}${bends.join("")}`;
}

const arrowhead = ([x, y], turn) =>
  `M${turn(x - 3.5, y)}L${turn(x + 3.5, y)}L${turn(x, y + ARROW)}z`;
