// From a table, and perhaps a network, to a monitor.

import { go, monitorAddress } from "../addresses.js";
import { call, send } from "../api.js";
import { el } from "../dom.js";
import { checkbox, field, fileInput, form, select } from "../forms.js";
import { note } from "../parts.js";

const PERIODS = ["hour", "day", "week", "month"].map((period) => [period, period]);
const SKIPPED_AS_TIME = /dates or times/;

export const load = async () => null;

export function render() {
  const name = el("input", { name: "name", required: true, pattern: "[a-zA-Z0-9][\\w.\\-]{0,63}" });
  const suggestName = ({ target }) => (name.value ||= nameFrom(target.files[0]?.name ?? ""));
  return el(
    "section.card.narrow",
    el("h1", "Start a monitor"),
    note("Drop a table of cases. Without a network, one is learned from the table."),
    form(
      create,
      field(
        "Table",
        fileInput("table", { required: true, onchange: suggestName }),
        "CSV, JSON, Parquet, Arrow or xlsx",
      ),
      field("Network (optional)", fileInput("network"), "BIF, XMLBIF, NET or XDSL"),
      checkbox("structureOnly", "Use only its structure, and take the first batches as normal"),
      field("Name", name, "Letters, digits, dots, dashes and underscores"),
      el(
        "div.side-by-side",
        field(
          "Time column (optional)",
          el("input", { name: "timeColumn" }),
          "Cuts the table into a history",
        ),
        field("One batch for each", select({ name: "period" }, PERIODS, "day")),
      ),
      el("button.primary", "Create the monitor"),
    ),
  );
}

const nameFrom = (fileName) =>
  fileName
    .split(".")[0]
    .replace(/[^\w-]+/g, "-")
    .replace(/^[_-]+|-+$/g, "")
    .slice(0, 64);

/** What a failed attempt made is removed, so that the next one can use the same name. */
async function create(fields) {
  const made = [];
  const make = async (method, path, request) => {
    const response = await send(method, path, request);
    if (response.status === 201) made.unshift(path.replace(/\/learn$/, ""));
    return response.json();
  };
  try {
    await build(fields, make);
  } catch (error) {
    // Deleting needs the admin role. Without it, the first error is still the one to show.
    for (const path of made) await send("DELETE", path).catch(() => {});
    throw error;
  }
  go(monitorAddress(fields.name));
}

async function build({ name, table, network, structureOnly, timeColumn, period }, make) {
  const learns = !network.name;
  const { skipped_columns } = learns
    ? await make("POST", `networks/${name}/learn`, { body: table, query: { ignore: timeColumn } })
    : await make("PUT", `networks/${name}`, { body: network });
  timeColumn ||= skipped_columns.find(({ reason }) => SKIPPED_AS_TIME.test(reason))?.name;
  // A network learned from a whole history has its drifts in it, so the first batches are normal.
  const fromData = learns ? timeColumn : structureOnly;
  const body = { network: name, baseline: fromData ? "data" : "network" };
  const monitor = await make("PUT", `monitors/${name}`, { body });
  if (monitor.batches) throw new Error(`There is already a monitor named ${name}.`);
  if (timeColumn) {
    const query = { time_column: timeColumn, period };
    await call("POST", `monitors/${name}/backfill`, { body: table, query });
  } else if (!learns) {
    await call("POST", `monitors/${name}/batches`, { body: table });
  }
}
