// Lays a graph out in layers, parents above children, after Sugiyama, Tagawa and Toda (1981).

export const NODE_HEIGHT = 26;
const [LAYER_STEP, GAP, MARGIN] = [58, 12, 14];
const [ORDERING_SWEEPS, PLACING_SWEEPS] = [12, 16];

/**
 * Gives `boxes`, a map from each name to its `{ x, y, width }`, and `routes`, in which each edge
 * has the `points` that it passes through.
 */
export function layOut(names, edges, widthOf) {
  const boxes = new Map(names.map((name) => [name, vertex(widthOf(name))]));
  const pairs = edges.map(({ parent, child }) => [boxes.get(parent), boxes.get(child)]);
  assignLayers([...boxes.values()], pairs);
  const routes = edges.map((edge, index) => ({ ...edge, points: chain(...pairs[index]) }));
  const vertices = [...new Set([...routes.flatMap(({ points }) => points), ...boxes.values()])];
  const layers = Object.values(Object.groupBy(vertices, ({ layer }) => layer));
  place(untangled(layers));
  const left = vertices.reduce((least, { x, width }) => Math.min(least, x - width / 2), Infinity);
  for (const each of vertices) {
    each.x += MARGIN - left;
    each.y = MARGIN + NODE_HEIGHT / 2 + each.layer * LAYER_STEP;
  }
  const width = MARGIN + vertices.reduce((most, { x, width }) => Math.max(most, x + width / 2), 0);
  return {
    boxes,
    routes,
    width,
    height: 2 * MARGIN + NODE_HEIGHT + (layers.length - 1) * LAYER_STEP,
  };
}

const vertex = (width, layer = 0) => ({ width, layer, x: 0, above: [], below: [] });
const meanX = (some) => some.reduce((sum, { x }) => sum + x, 0) / some.length;

/** Each goes below its parents, and then down towards its children where that shortens edges. */
function assignLayers(vertices, pairs) {
  for (let moved = true; moved;) {
    moved = false;
    for (const [parent, child] of pairs) {
      if (child.layer <= parent.layer) [child.layer, moved] = [parent.layer + 1, true];
    }
  }
  const [outgoing, incoming] = [0, 1].map((end) => Map.groupBy(pairs, (pair) => pair[end]));
  for (const each of vertices.toSorted((a, b) => b.layer - a.layer)) {
    const children = outgoing.get(each)?.map(([, child]) => child.layer) ?? [];
    if (children.length && children.length >= (incoming.get(each)?.length ?? 0)) {
      each.layer = Math.min(...children) - 1;
    }
  }
}

/** An edge gets a vertex of no width in each layer that it crosses, which keeps its way clear. */
function chain(parent, child) {
  const points = [parent];
  for (let layer = parent.layer + 1; layer <= child.layer; layer++) {
    const next = layer === child.layer ? child : vertex(0, layer);
    points.at(-1).below.push(next);
    next.above.push(points.at(-1));
    points.push(next);
  }
  return points;
}

/** Sorts each layer by its neighbours' places, down and up, and keeps the least tangled order. */
function untangled(layers) {
  const number = (layer) => layer.forEach((each, index) => (each.x = (index + 0.5) / layer.length));
  let best = { crossings: Infinity };
  layers.forEach(number);
  for (let sweep = 0; sweep < ORDERING_SWEEPS; sweep++) {
    const side = sweep % 2 ? "below" : "above";
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      for (const each of layer) if (each[side].length) each.x = meanX(each[side]);
      number(layer.sort((a, b) => a.x - b.x));
    }
    const crossings = layers.reduce((sum, layer) => sum + crossingsBelow(layer), 0);
    if (crossings < best.crossings) best = { crossings, layers: layers.map((layer) => [...layer]) };
  }
  return best.layers;
}

function crossingsBelow(layer) {
  const ends = layer.flatMap(({ below }) => below.map(({ x }) => x).sort((a, b) => a - b));
  let crossings = 0;
  ends.forEach((x, index) => {
    for (let earlier = 0; earlier < index; earlier++) crossings += ends[earlier] > x;
  });
  return crossings;
}

function place(layers) {
  for (const layer of layers)
    spread(
      layer,
      layer.map(() => 0),
    );
  for (let sweep = 0; sweep < PLACING_SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      const neighbours = layer.map(({ above, below }) => [...above, ...below]);
      spread(
        layer,
        neighbours.map((some) => (some.length ? meanX(some) : 0)),
      );
    }
  }
}

/** As near to `wanted` as their order and widths allow: an isotonic regression. */
function spread(layer, wanted) {
  const [offsets, blocks] = [[], []];
  layer.forEach(({ width }, index) => {
    offsets.push(index ? offsets[index - 1] + GAP + (layer[index - 1].width + width) / 2 : 0);
    let block = { x: wanted[index] - offsets[index], size: 1 };
    while (blocks.at(-1)?.x > block.x) {
      const { x, size } = blocks.pop();
      block = {
        x: (x * size + block.x * block.size) / (size + block.size),
        size: size + block.size,
      };
    }
    blocks.push(block);
  });
  const shifts = blocks.flatMap(({ x, size }) => Array(size).fill(x));
  layer.forEach((each, index) => (each.x = shifts[index] + offsets[index]));
}
