// Opening and closing the panel of a node or an edge, within the chosen time range.

import { here } from "../../addresses.js";
import { el } from "../../dom.js";

const CLOSED = { node: null, parent: null, child: null, state: null, alert: null, more: null };

export const opening = (query) => here({ ...CLOSED, ...query });

export const closeButton = () => el("a.button", { href: opening({}), "aria-label": "Close" }, "×");
