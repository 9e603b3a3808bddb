// Draws some or all of a network, with its alerts marked.

import { el, svg, textWidth } from "../dom.js";
import { shortened } from "../format.js";
import { legend } from "../parts.js";
import { geometry } from "./geometry.js";
import { descendants } from "./relations.js";
import { viewport } from "./viewport.js";

const MOST_TAB_STOPS = 60;
const MARKS = { alerting: "Alert", affected: "Downstream of a change", untested: "Not tested" };

/**
 * Shows the nodes `names` of `family`, with those of `alerts` marked. `selected` holds a node's
 * name or an edge's two, and `addressOf(query)` gives the links.
 */
export function networkDrawing({ monitor, family, names, alerts, selected, addressOf }) {
  const [shown, markOf] = [new Set(names), marker(monitor, family, alerts)];
  const labels = new Map(
    names.map((name) => [name, label(name, markOf(name), family.get(name), shown)]),
  );
  const edges = names.flatMap((child) =>
    family
      .get(child)
      .parents.filter((parent) => shown.has(parent))
      .map((parent) => ({ parent, child })),
  );
  const shapes = geometry(names, edges, (name) => labels.get(name).width);
  const latent = new Set(monitor.latent_nodes.map(edgeKey));
  const isSelected = (...ends) =>
    ends.length === selected.length && ends.every((end, at) => end === selected[at]);

  const edgeLink = ({ parent, child, ...shape }) =>
    svg(
      "a.edge",
      {
        href: latent.has(edgeKey({ parent, child })) && addressOf({ parent, child }),
        tabindex: -1,
        "aria-current": isSelected(parent, child),
      },
      drawEdge(`${parent} → ${child}`, shape),
    );
  const nodeLink = ([name, box]) =>
    svg(
      "a.node",
      {
        href: addressOf({ node: name }),
        class: markOf(name),
        tabindex: names.length > MOST_TAB_STOPS && -1,
        "data-key": `node ${name}`,
        "aria-current": isSelected(name),
      },
      drawNode(labels.get(name), box),
    );

  const picture = svg("svg.graph", shapes.edges.map(edgeLink), [...shapes.nodes].map(nodeLink));
  const centre = [...selected, ...alerts.map(({ node }) => node), names[0]].find((name) =>
    shown.has(name),
  );
  const subject = JSON.stringify([monitor.name, selected, centre, names.length]);
  const marks = new Set(names.map(markOf));
  const keys = Object.entries(MARKS).filter(([mark]) => marks.has(mark));
  if (edges.some((edge) => !latent.has(edgeKey(edge))))
    keys.push(["unwatched", "Edge with no latent node"]);
  return viewport(picture, shapes, shapes.nodes.get(centre), subject, legend(keys));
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

function label(name, mark, { parents, children }, shown) {
  const unseen = [...parents, ...children].filter((other) => !shown.has(other)).length;
  const words = `${mark === "alerting" ? "▲ " : ""}${shortened(name, 24)}`;
  const more = unseen ? ` +${unseen}` : "";
  return {
    words,
    more,
    title: mark ? `${name}: ${MARKS[mark]}` : name,
    width: 18 + textWidth(words + more, 12),
  };
}

const drawNode = ({ title, words, more }, { x, y, width, height }) => [
  svg("title", title),
  svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 6 }),
  svg("text", { x, y: y + 4 }, words, svg("tspan", more)),
];

const drawEdge = (title, { line, arrow }) => [
  svg("title", title),
  svg("path.reach", { d: line }),
  svg("path.stroke", { d: line }),
  svg("path.arrow", { d: arrow }),
];
