// The table of nearest records, marked where they differ from the case.

import { byId, count, make, number, percent, table } from "./dom.js";

const MOST_COLUMNS = 200;
const LARGE_GAP = 0.1; // Of a feature's training range.

export function showNeighbours(card, record, { neighbors, more_tied: tied }, most) {
  const shown = neighbors.slice(0, most);
  const features = card.features.toSorted((a, b) => b.importance - a.importance).slice(0, MOST_COLUMNS);
  const row = (className, name, outcome, cells) =>
    make("tr", { className }, make("th", { scope: "row" }, name), outcome.map((text) => make("td", {}, text)), cells);
  const rows = [
    row("chosen", "This case", ["", "", ""], features.map(({ name }) => make("td", {}, written(record[name])))),
    ...shown.map(({ id, label, weight, distance, features: values }) =>
      row(
        "",
        id,
        [written(label), percent(weight), number(distance, 3)],
        features.map((feature) => compared(feature, values[feature.name], record[feature.name])),
      ),
    ),
  ];
  // Long names may break after an underscore, which keeps the columns narrow.
  const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, make("wbr")]);
  const headings = ["Record", card.target, "Vote", "Distance", ...features.map(({ name }) => name)].map(breakable);
  byId("neighbours").replaceChildren(table(headings, rows));
  byId("neighbours-summary").textContent = summary(shown, neighbors.length, tied);
  byId("neighbours-panel").hidden = false;
}

function summary(shown, total, tied) {
  const share = percent(shown.reduce((sum, { weight }) => sum + weight, 0));
  const subject =
    shown.length < total
      ? `The nearest ${shown.length} of ${count(total)} neighbours carry`
      : total > 1
        ? `These ${count(total)} neighbours carry`
        : "This neighbour carries";
  const ties = tied ? ` ${count(tied)} more ${tied > 1 ? "are" : "is"} tied at the last distance.` : "";
  return `${subject} ${share} of the vote.${ties}`;
}

function written(value) {
  if (value === null) return make("span", { className: "hint", title: "not measured" }, "–");
  return typeof value === "number" ? number(value, 6) : value;
}

function compared({ categories, training_range: range }, value, own) {
  if (value === null || own === null || value === own) return make("td", {}, written(value));
  const large = categories || Math.abs(value - own) > LARGE_GAP * (range[1] - range[0]);
  const [sign, meaning] = categories ? ["≠", "differs"] : value > own ? ["▲", "higher"] : ["▼", "lower"];
  const mark = make("span", { className: "mark", role: "img", ariaLabel: meaning }, sign);
  return make("td", { className: large ? "differs far" : "differs" }, mark, written(value));
}
