// Draws some or all of a network, with its alerts marked.

import { el, svg, textWidth } from "../dom.js";
import { shortened } from "../format.js";
import { legend } from "../parts.js";
import { NODE_HEIGHT, layOut } from "./layout.js";
import { descendants } from "./relations.js";
import { viewport } from "./viewport.js";

const MOST_TAB_STOPS = 60;
const MARKS = {
  alerting: ["▲ ", "Alert"],
  affected: ["", "Downstream of a change"],
  untested: ["", "Not tested"],
};

/**
 * Shows the nodes `names` of `family`, with those of `alerts` marked. `selected` is a node's name
 * or an edge's two, and `addressOf(query)` gives the links.
 */
export function networkDrawing({ monitor, family, names, alerts, selected, addressOf }) {
  const markOf = marker(monitor, family, alerts);
  const shown = new Set(names);
  const edges = names.flatMap((child) =>
    family.get(child).parents.flatMap((parent) => (shown.has(parent) ? [{ parent, child }] : [])),
  );
  const wordsOf = (name) => {
    const { parents, children } = family.get(name);
    const unseen = [...parents, ...children].filter((other) => !shown.has(other)).length;
    return [`${MARKS[markOf(name)]?.[0] ?? ""}${shortened(name, 24)}`, unseen ? ` +${unseen}` : ""];
  };
  const layout = layOut(names, edges, (name) => 18 + textWidth(wordsOf(name).join(""), 12));
  const latent = new Set(monitor.latent_nodes.map(edgeKey));

  const drawEdge = ({ parent, child, points }) =>
    svg(
      "a.edge",
      {
        href: latent.has(edgeKey({ parent, child })) && addressOf({ parent, child }),
        tabindex: -1,
        "aria-current": selected[0] === parent && selected[1] === child,
      },
      svg("title", `${parent} → ${child}`),
      ["reach", "stroke"].map((kind) => svg(`path.${kind}`, { d: curve(points) })),
      svg("path.arrow", { d: `M${arrival(points)}m-3.5,0h7l-3.5,6z` }),
    );

  const drawNode = ([name, { x, y, width }]) =>
    svg(
      "a.node",
      {
        href: addressOf({ node: name }),
        class: markOf(name),
        tabindex: names.length > MOST_TAB_STOPS && -1,
        "data-key": `node ${name}`,
        "aria-current": selected.length === 1 && selected[0] === name,
      },
      svg("title", [name, MARKS[markOf(name)]?.[1]].filter(Boolean).join(": ")),
      svg("rect", { x: x - width / 2, y: y - NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: 6 }),
      svg("text", { x, y: y + 4 }, wordsOf(name)[0], svg("tspan", wordsOf(name)[1])),
    );

  const centre = [...selected, ...alerts.map(({ node }) => node), names[0]].find((name) =>
    shown.has(name),
  );
  const picture = svg("svg.graph", layout.routes.map(drawEdge), [...layout.boxes].map(drawNode));
  const marks = new Set(names.map(markOf));
  const keys = Object.entries(MARKS).map(([mark, [, words]]) => marks.has(mark) && [mark, words]);
  const unwatched = edges.some((edge) => !latent.has(edgeKey(edge)));
  return el(
    "div",
    viewport(
      picture,
      layout,
      layout.boxes.get(centre),
      JSON.stringify([monitor.name, centre, names.length]),
    ),
    legend([...keys, unwatched && ["unwatched", "Edge with no latent node"]]),
  );
}

const edgeKey = ({ parent, child }) => JSON.stringify([parent, child]);

function marker(monitor, family, alerts) {
  const known = alerts.filter(({ node }) => family.has(node));
  const changed = known.filter(({ kind }) => kind === "mechanism").map(({ node }) => node);
  const sets = {
    alerting: new Set(known.map(({ node }) => node)),
    affected: descendants(family, changed),
    untested: new Set(monitor.untested.map(({ node }) => node)),
  };
  return (name) => Object.keys(MARKS).find((mark) => sets[mark].has(name));
}

/** An edge leaves and meets a box on the side that it comes from, so that arrows stay apart. */
const port = (box, other) =>
  box.x + 0.38 * box.width * Math.tanh((other.x - box.x) / (1.5 * box.width));
const arrival = (points) => [
  port(points.at(-1), points.at(-2)),
  points.at(-1).y - NODE_HEIGHT / 2 - 7,
];

function curve(points) {
  const start = [port(points[0], points[1]), points[0].y + NODE_HEIGHT / 2];
  const lanes = points.slice(1, -1).flatMap(({ x, y }) => [-6, 6].map((shift) => [x, y + shift]));
  const places = [start, ...lanes, arrival(points)];
  const bends = places.slice(1).map(([x, y], index) => {
    const [fromX, fromY] = places[index];
    return `C${fromX},${(fromY + y) / 2} ${x},${(fromY + y) / 2} ${x},${y}`;
  });
  return `M${start}${bends.join("")}`;
}
