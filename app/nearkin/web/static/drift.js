// Recent cases against the training data.

import {
  awaited,
  cell,
  count,
  fill,
  on,
  paragraph,
  percent,
  row,
  signature,
  someOf,
  table,
} from "./dom.js";
import { load, result, state, watch } from "./state.js";

const FEWEST_ROWS = 30; // The server judges no fewer.
const MOST_NAMES = 4;
const MOST_ROWS = 200;
const CHANGES = {
  higher: "Higher",
  lower: "Lower",
  "more gaps": "Missing more often",
  "fewer gaps": "Missing less often",
  "other shares": "Another mix",
};

const refresh = () => load(state.card, "drift", (client) => client.get("/drift"));

watch(
  () => [state.view === "drift" && state.card],
  (card) => card && queueMicrotask(refresh),
);
watch(
  () => [result("drift")],
  (found) => found && fill("drift", found.value ? content(found.value) : awaited(found, "Asking…")),
);
on("refresh-drift", "click", refresh);

function content({ rows, drifted, features, prediction }) {
  if (rows < FEWEST_ROWS) {
    const asked = `This version has lately been asked about ${count(rows)} of the ${FEWEST_ROWS}`;
    return [paragraph("", `Too few cases to tell. ${asked} that it needs.`), signature(state.card)];
  }
  const names = features.filter((each) => each.drifted).map(({ feature }) => feature);
  if (prediction.drifted) names.push("the predictions");
  const verdict = drifted
    ? `The last ${count(rows)} cases differ from training in ${someOf(names, MOST_NAMES)}. ` +
      "Look for a new assay, a new unit or another kind of patient."
    : `The last ${count(rows)} cases show no clear difference from training.`;
  const line = (name, { change, score }, ...gaps) =>
    row(change ? "drifted" : "", name, [
      cell(CHANGES[change] ?? "No"),
      cell(score.toFixed(2)),
      ...gaps.map((share) => cell(share)),
    ]);
  const lines = features
    .slice(0, MOST_ROWS)
    .map((each) => line(each.feature, each, percent(each.training_gaps), percent(each.gaps)));
  const headings = ["Feature", "Changed", "Size", "Missing in training", "Missing now"];
  return [
    paragraph(drifted ? "notice" : "", verdict),
    table("Drift", headings, [line("The predictions", prediction, "", ""), ...lines]),
    paragraph(
      "hint",
      "A size of 0.2 is a small change, and 0.8 a large one. A change is named only if it is at " +
        "least small, and more than chance would give.",
    ),
    signature(state.card),
  ];
}
