// The time range of a monitor's view.

import { go, here } from "../../addresses.js";
import { list } from "../../api.js";
import { el } from "../../dom.js";
import { moment } from "../../format.js";
import { dropdown, field, form } from "../../forms.js";
import { choices } from "../../parts.js";

const DAY = 86_400_000;
const PRESETS = new Map([1, 7, 30, 90].map((days) => [`${days}d`, days * DAY]));
// The service reads this many scores in about two seconds, the first time that they are asked for.
const MOST_SCORES = 1_000_000;

/** The preset that a history opens at, if all of it would be slow to read. */
export async function usualPreset({ name, batches, last_batch_at, untested }, { nodes }) {
  const share = MOST_SCORES / (batches * (nodes.length - untested.length));
  if (share >= 1) return null;
  const [first] = await list(`monitors/${name}/batches`, { order: "asc", limit: 1 });
  const longest = share * (Date.parse(last_batch_at) - Date.parse(first.time));
  return [...PRESETS.keys()].findLast((preset) => PRESETS.get(preset) <= longest) ?? "1d";
}

const chosenPreset = ({ last, since, until }, usual) => last ?? (since || until ? null : usual);

/** A preset counts back from the last batch, which in a backfill can be years ago. */
export function rangeOf(query, usual, { last_batch_at }) {
  const [{ since, until }, last] = [query, chosenPreset(query, usual)];
  if (!PRESETS.has(last) || !last_batch_at) return { since, until };
  return { since: new Date(Date.parse(last_batch_at) - PRESETS.get(last) + 1).toISOString() };
}

export const zoom = (since, until) => go(here({ since, until, last: null }));

export function rangePicker(query, usual, range) {
  const [{ since, until }, last] = [query, chosenPreset(query, usual)];
  const isCustom = !last && Boolean(since || until);
  const preset = (words, value) => [
    words,
    here({ last: value, since: null, until: null }),
    !isCustom && last === value,
  ];
  const presets = [...PRESETS.keys()].map((value) => preset(value, value));
  const words = `${since ? moment(iso(since)) : "The start"} to ${until ? moment(iso(until)) : "now"}`;
  return [
    choices("Time range", [...presets, preset("All", usual && "all")]),
    dropdown(isCustom ? words : "Dates", datesForm(range)),
  ];
}

/** An address can also give epoch milliseconds, or a time with no zone, which is UTC. */
function iso(time) {
  const zoned = /T[\d:.]+$/.test(time) ? `${time}Z` : time;
  const date = new Date(/^\d{11,}$/.test(time) ? Number(time) : zoned);
  return date.toJSON()?.replace(".000", "") ?? null;
}

function datesForm({ since, until }) {
  const input = (name, time) =>
    el("input", { name, type: "datetime-local", value: time && iso(time)?.slice(0, 16) });
  return form(
    ({ since, until }) => zoom(since && `${since}Z`, until && `${until}:59.999999Z`),
    field("From (UTC)", input("since", since)),
    field("To (UTC)", input("until", until)),
    el("button.primary", "Show"),
  );
}
