// Numbers and times as people read them. Times are in UTC, as the service's periods are.

const numbers = (options) => new Intl.NumberFormat("en", options).format;
const times = (options) => {
  const { format } = new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
  return (time) => format(new Date(time));
};
const orDash = (format) => (value) => (value === null ? "–" : format(value));

export const whole = numbers({ maximumFractionDigits: 0 });
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 4 });
export const number = orDash(
  numbers({
    maximumSignificantDigits: 4,
    maximumFractionDigits: 0,
    roundingPriority: "morePrecision",
  }),
);
export const counted = (count, one, many = `${one}s`) =>
  `${whole(count)} ${count === 1 ? one : many}`;
export const batchCount = (count) => counted(count, "batch", "batches");

/** A share that is nearly 0 or 1 gets the digits that tell it from them. */
export const percent = orDash((share) => {
  const margin = 100 * Math.min(Math.abs(share), Math.abs(1 - share));
  const digits = margin < 1e-6 || margin >= 0.095 ? 1 : Math.ceil(-Math.log10(margin));
  return `${(100 * share).toFixed(Math.min(digits, 4))}%`;
});

export const year = times({ year: "numeric" });
export const month = times({ month: "short", year: "numeric" });
export const day = times({ day: "numeric", month: "short" });
export const minute = times({ timeStyle: "short" });
export const second = times({ timeStyle: "medium" });
const date = times({ dateStyle: "medium" });

export const moment = orDash((time) =>
  time.endsWith("T00:00:00Z") ? date(time) : `${date(time)}, ${minute(time)} UTC`,
);

export const spanTitle = ({ since, until, batches, cases }) =>
  batches === 1
    ? `${moment(since)} · ${counted(cases, "case")}`
    : `${moment(since)} to ${moment(until)} · ${batchCount(batches)}`;

export function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/** `{ a: "x", b: "y" }` as "a = x, b = y". */
export const conditions = (states) =>
  Object.entries(states)
    .map(([node, state]) => `${node} = ${state}`)
    .join(", ");
