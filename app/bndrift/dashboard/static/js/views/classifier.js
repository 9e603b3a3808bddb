// One classifier: its accuracy by batch, and its hierarchy of concepts.

import { get, list } from "../api.js";
import { lineChart } from "../charts/line.js";
import { percentAxis } from "../charts/scales.js";
import { el } from "../dom.js";
import { counted, moment, percent, whole } from "../format.js";
import { card, facts, heading, legend, note, table } from "../parts.js";

const MOST_BATCHES = 2000;

export async function load({ name }) {
  const [classifier, latest] = await Promise.all([
    get(`classifiers/${name}`),
    list(`classifiers/${name}/history`, { order: "desc", limit: MOST_BATCHES }),
  ]);
  return { classifier, history: latest.filter(({ undone }) => !undone).reverse() };
}

export function render({ classifier, history }) {
  const { name, label, profile, version, classes } = classifier;
  const top = heading(name, {
    about: `Predicts ${label} · ${profile} profile · version ${version}`,
  });
  if (!history.length) return [top, card("Accuracy", note("It has had no training yet."))];
  const summary = facts({
    "Latest accuracy": percent(history.at(-1).accuracy),
    Batches: whole(classifier.batches),
    "Labelled cases": whole(classifier.cases),
    Classes: whole(classes.length),
    Concepts: whole(classifier.concepts),
    Learners: whole(classifier.learners),
  });
  const cut =
    history.length < classifier.batches ? ` These are the latest ${whole(history.length)}.` : "";
  return [
    top,
    el("section.card", summary),
    card(
      "Accuracy by batch",
      accuracy(history),
      note(`Each batch is scored before it is learned.${cut}`),
    ),
    el(
      "div.columns",
      card("Hierarchy of concepts", hierarchy(classifier)),
      card("Features", features(classifier)),
    ),
  ];
}

function accuracy(history) {
  const chart = lineChart({
    label: "Accuracy by batch",
    spans: history.map(({ version, time }) => ({
      label: `v${version}`,
      title: `Version ${version} · ${moment(time)}`,
    })),
    values: history.map(({ accuracy }) => accuracy),
    bands: history.flatMap(({ drift }, at) => (drift ? [{ first: at, last: at }] : [])),
    describe(at) {
      const { accuracy, cases, concept, drift } = history[at];
      return [
        `Accuracy: ${percent(accuracy)} of ${counted(cases, "case")}`,
        `Concept: ${concept ?? "none yet"}`,
        drift && "▲ Drift",
      ];
    },
    axis: percentAxis,
    height: 240,
  });
  return [
    chart,
    legend([
      ["line", "Accuracy"],
      ["band", "Drift"],
    ]),
  ];
}

/** The newest concept is on top. Its meta learner chooses between it and everything below. */
function hierarchy({ hierarchy: levels, concept: current }) {
  if (!levels.length) return note("No concept has been learned yet.");
  const level = (concept) =>
    el(
      "li",
      concept.meta_learner &&
        el(
          "p.note.meta",
          `A meta learner (${concept.meta_learner}) weighs this concept against those below`,
        ),
      el(
        "div.concept",
        { "aria-current": concept.id === current },
        el(
          "div.title",
          el("strong", `Concept ${concept.id}`),
          concept.id === current && el("span.badge.info", "Current"),
          note(concept.learner),
        ),
        facts({
          "From case": whole(concept.first_case + 1),
          Cases: whole(concept.cases),
          Retained: whole(concept.retained_cases),
          "Error rate": percent(concept.error_rate),
          Returns: whole(concept.returns),
        }),
      ),
    );
  return el("ol.hierarchy", levels.toReversed().map(level));
}

function features({ features, skipped_columns }) {
  const kindOf = ({ kind, categories }) =>
    kind === "category"
      ? counted(categories.length, "category", "categories")
      : (kind ?? "no value yet");
  const rows = [
    ...features.map((feature) => [feature.name, kindOf(feature)]),
    ...skipped_columns.map(({ name, reason }) => [name, `skipped: ${reason}`]),
  ];
  return table(rows, [
    ["Column", ([name]) => name],
    ["Kind", ([, kind]) => kind],
  ]);
}
