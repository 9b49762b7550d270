// The table of nearest records, marked where they differ from the case.

import { breakable, byId, count, make, number, percent, table } from "./dom.js";

const MOST_COLUMNS = 200;
const LARGE_GAP = 0.125; // Of a feature's training range.

export function showNeighbours(card, record, { neighbors, more_tied: tied, prior }, most) {
  const isAdjusted = neighbors.some(({ label, adjusted = label }) => adjusted !== label);
  const ifAdjusted = (text) => (isAdjusted ? [text] : []);
  const shown = neighbors.slice(0, most);
  const features = card.features
    .toSorted((a, b) => b.importance - a.importance)
    .slice(0, MOST_COLUMNS);
  const row = (className, name, outcome, cells) =>
    make(
      "tr",
      { className },
      make("th", { scope: "row" }, name),
      outcome.map((text) => make("td", {}, text)),
      cells,
    );
  const rows = [
    row(
      "chosen",
      "This case",
      ["", ...ifAdjusted(""), "", ""],
      features.map(({ name }) => make("td", {}, written(record[name]))),
    ),
    ...shown.map(({ id, label, adjusted, weight, distance, features: values }) =>
      row(
        weight ? "" : "silent",
        id,
        [
          written(label),
          ...ifAdjusted(written(adjusted ?? label)),
          percent(weight),
          number(distance, 3),
        ],
        features.map((feature) => compared(feature, values[feature.name], record[feature.name])),
      ),
    ),
  ];
  const headings = [
    "Record",
    card.target,
    ...ifAdjusted("Adjusted to this case"),
    "Vote",
    "Distance",
    ...features.map(({ name }) => name),
  ].map(breakable);
  byId("neighbours").classList.toggle("adjusted", isAdjusted);
  byId("neighbours").replaceChildren(table(headings, rows));
  byId("neighbours-summary").textContent = summary(shown, neighbors, tied) + beside(prior);
  byId("neighbours-panel").hidden = false;
}

function summary(shown, all, tied) {
  const voters = shown.filter(({ weight }) => weight > 0);
  const share = percent(voters.reduce((sum, { weight }) => sum + weight, 0));
  const subject = voters.length > 1 ? `${count(voters.length)} records carry` : "record carries";
  const carried = `The nearest ${subject} ${share} of the vote.`;
  if (voters.length < shown.length) return `${carried} The others are listed for comparison.`;
  if (tied && shown.length === all.length)
    return `${carried} The rest goes to ${count(tied)} tied with the last.`;
  return carried;
}

function beside(prior) {
  if (!prior?.share) return "";
  const rest = `a model of all the records has the other ${percent(prior.share)}`;
  return ` The vote makes up ${percent(1 - prior.share)} of each probability, and ${rest}.`;
}

function written(value) {
  if (value === null) return make("span", { className: "hint", title: "not measured" }, "–");
  return typeof value === "number" ? number(value, 6) : value;
}

function compared({ categories, training_range: range }, value, typed) {
  // A number may have been typed with a limit or a unit, or as yes or no.
  const isWritten = !categories && typeof typed === "string";
  const own = isWritten ? (typed.match(/-?\d*\.?\d+/)?.map(Number)[0] ?? null) : typed;
  if (value === null || own === null || value === own) return make("td", {}, written(value));
  const large = categories || Math.abs(value - own) > LARGE_GAP * (range[1] - range[0]);
  const [sign, meaning] = categories
    ? ["≠", "differs"]
    : value > own
      ? ["▲", "higher"]
      : ["▼", "lower"];
  const mark = make("span", { className: "mark", role: "img", ariaLabel: meaning }, sign);
  return make("td", { className: large ? "differs far" : "differs" }, mark, written(value));
}
