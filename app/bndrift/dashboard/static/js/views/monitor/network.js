// The monitor's network: whole if it is small, and else around the nodes that matter now.

import { go, here } from "../../addresses.js";
import { el } from "../../dom.js";
import { whole } from "../../format.js";
import { form } from "../../forms.js";
import { networkDrawing } from "../../graph/drawing.js";
import { neighbourhood, relations } from "../../graph/relations.js";
import { card, choices, note } from "../../parts.js";
import { opening } from "./opening.js";

const [SMALL_NETWORK, NEAR_STEPS, NEAR_NODES, MOST_CENTRES] = [60, 2, 18, 3];

export function networkCard({ monitor, network, incidents, firing, range, series }, query) {
  const family = relations(network);
  const inNetwork = (names) => names.filter((name) => family.has(name));
  const selected = inNetwork(query.node ? [query.node] : [query.parent, query.child]);
  const alerts = range.until ? incidents : firing;
  const scope = query.graph ?? (family.size > SMALL_NETWORK ? "near" : "whole");
  const centres = [
    selected,
    inNetwork(alerts.map(({ node }) => node)).slice(0, MOST_CENTRES),
    [series.nodes[0]?.node ?? network.nodes[0].name],
  ].find((some) => some.length);
  const names =
    scope === "near" ? neighbourhood(family, centres, NEAR_STEPS, NEAR_NODES) : [...family.keys()];
  const scopes = Object.entries({ Whole: "whole", Nearby: "near" });
  const remarks = [
    names.length < family.size &&
      `${names.length} of ${whole(family.size)} nodes; +n counts neighbours not drawn.`,
    range.until && "The marks are of alerts at any time in the range.",
  ].filter(Boolean);
  return card(
    "Network",
    [
      networkDrawing({ monitor, family, names, alerts, selected, addressOf: opening }),
      remarks.length > 0 && note(remarks.join(" ")),
    ],
    [
      search([...family.keys()]),
      choices(
        "Nodes drawn",
        scopes.map(([words, graph]) => [words, here({ graph }), graph === scope]),
      ),
    ],
  );
}

function search(names) {
  const find = ({ node }) => {
    const part = node.trim().toLowerCase();
    const found = names.includes(node)
      ? node
      : names.find((name) => name.toLowerCase().includes(part));
    if (found === undefined) throw new Error("No node has that name.");
    go(opening({ node: found }));
  };
  const label = "Find a node";
  const input = el("input", {
    name: "node",
    type: "search",
    list: "nodes",
    required: true,
    autocomplete: "off",
    placeholder: label,
    "aria-label": label,
    // Picking a suggestion is as good as pressing Enter.
    oninput: ({ inputType = "insertReplacementText" }) =>
      inputType === "insertReplacementText" && input.value && input.form.requestSubmit(),
  });
  return form(
    find,
    input,
    el(
      "datalist",
      { id: "nodes" },
      names.map((value) => el("option", { value })),
    ),
  );
}
