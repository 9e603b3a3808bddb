// Lays a graph out in layers, parents before children, after Sugiyama, Tagawa and Toda (1981).

// Here x runs along a layer and y from one layer to the next, whichever way it is then drawn.

const [LAYER_GAP, GAP, MARGIN] = [32, 12, 14];
const [ORDERING_SWEEPS, PLACING_SWEEPS] = [12, 16];

/**
 * `sizeOf(name)` gives a node's `[breadth, depth]`: its extent in x and in y. The result has
 * `boxes`, a map from each name to its `{ x, y, breadth, depth }`, and `routes`, in which each edge
 * has the `points` that it passes through.
 */
export function layOut(names, edges, sizeOf) {
  const boxes = new Map(names.map((name) => [name, vertex(...sizeOf(name))]));
  const pairs = edges.map(({ parent, child }) => [boxes.get(parent), boxes.get(child)]);
  assignLayers([...boxes.values()], pairs);
  const routes = edges.map((edge, index) => ({ ...edge, points: chain(...pairs[index]) }));
  const vertices = [...new Set([...routes.flatMap(({ points }) => points), ...boxes.values()])];
  const layers = Object.values(Object.groupBy(vertices, ({ layer }) => layer));
  place(untangled(layers));
  const left = -greatest(vertices, ({ x, breadth }) => breadth / 2 - x);
  for (const each of vertices) each.x += MARGIN - left;
  const breadth = MARGIN + greatest(vertices, ({ x, breadth }) => x + breadth / 2);
  return { boxes, routes, breadth, depth: stack(layers) };
}

const vertex = (breadth, depth, layer = 0) => ({
  breadth,
  depth,
  layer,
  x: 0,
  above: [],
  below: [],
});
const greatest = (some, measure) =>
  some.reduce((most, each) => Math.max(most, measure(each)), -Infinity);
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

/** An edge gets a vertex of no breadth in each layer that it crosses, which keeps its way clear. */
function chain(parent, child) {
  const points = [parent];
  for (let layer = parent.layer + 1; layer <= child.layer; layer++) {
    const next = layer === child.layer ? child : vertex(0, 0, layer);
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

/** As near to `wanted` as their order and breadths allow: an isotonic regression. */
function spread(layer, wanted) {
  const [offsets, blocks] = [[], []];
  layer.forEach(({ breadth }, index) => {
    offsets.push(index ? offsets[index - 1] + GAP + (layer[index - 1].breadth + breadth) / 2 : 0);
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

/** Gives each layer its y and one depth for all its vertices, and returns the whole depth. */
function stack(layers) {
  let top = MARGIN;
  for (const layer of layers) {
    const depth = greatest(layer, (each) => each.depth);
    for (const each of layer) Object.assign(each, { depth, y: top + depth / 2 });
    top += depth + Math.max(LAYER_GAP, depth / 2.5);
  }
  return layers.at(-1)[0].y + layers.at(-1)[0].depth / 2 + MARGIN;
}
