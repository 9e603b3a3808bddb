// Finding one's way in a network.

/** A map from each node's name to its `parents` and `children`. */
export function relations({ nodes, edges }) {
  const family = new Map(nodes.map(({ name, parents }) => [name, { parents, children: [] }]));
  for (const { parent, child } of edges) family.get(parent).children.push(child);
  return family;
}

export function descendants(family, names) {
  const reached = new Set(names.flatMap((name) => family.get(name).children));
  for (const name of reached) family.get(name).children.forEach((child) => reached.add(child));
  return reached;
}

/** Up to `most` nodes within `steps` edges of `names`, the nearest first. */
export function neighbourhood(family, names, steps, most) {
  const reached = new Set(names);
  for (let step = 0; step < steps; step++) {
    for (const { parents, children } of [...reached].map((name) => family.get(name))) {
      [...parents, ...children].forEach((name) => reached.add(name));
    }
  }
  return [...reached].slice(0, most);
}

export const isTested = (node, monitor, network) =>
  network.nodes.some(({ name }) => name === node) &&
  !monitor.untested.some((each) => each.node === node);
