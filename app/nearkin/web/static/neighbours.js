// The tables of nearest records, marked where they differ from the case.

import { ranked } from "./answer.js";
import {
  awaited,
  byId,
  cell,
  count,
  fill,
  make,
  number,
  on,
  percent,
  row,
  table,
} from "./dom.js";
import { draft, result, setDraft, state, watch } from "./state.js";

export const FEW_NEIGHBOURS = 12;

const MOST_CLASSES = 4;
const OF_EACH_CLASS = 2;
const MOST_COLUMNS = 200;
const LONG_NAME = 24;
const LARGE_GAP = 0.125; // Of a feature's training range.

export async function fetchNeighbours(client, card, record, answer, query) {
  const most = Math.min(card.rows, document.querySelector("main").dataset.maxNeighbors);
  const ask = (k, more = "") =>
    client.post(`/neighbors${query}&k=${Math.min(k, most)}${more}`, record);
  const labels = card.labels ? ranked(answer).slice(0, MOST_CLASSES) : [];
  const [nearest, ...ofClasses] = await Promise.all([
    ask(Math.max(card.k, FEW_NEIGHBOURS)),
    ...labels.map(([label]) => ask(OF_EACH_CLASS, `&label=${encodeURIComponent(label)}`)),
  ]);
  return { record, nearest, ofClasses: ofClasses.flatMap(({ neighbors }) => neighbors) };
}

watch(
  () => [result("neighbours"), draft("lists all")],
  (found, listsAll) => {
    const total = found?.value?.nearest.neighbors.length ?? 0;
    byId("neighbours-panel").hidden = !found;
    Object.assign(byId("more-neighbours"), {
      hidden: total <= FEW_NEIGHBOURS,
      textContent: listsAll ? `Show the nearest ${FEW_NEIGHBOURS}` : `Show all ${count(total)}`,
    });
    fill("by-class");
    if (found?.value) drawTables(state.card, found.value, listsAll ? total : FEW_NEIGHBOURS);
    else fill("nearest", found && awaited(found, "Looking for the nearest records…"));
  },
);

on("more-neighbours", "click", () => setDraft("lists all", !draft("lists all")));

function drawTables(card, { record, nearest, ofClasses }, most) {
  const { neighbors, more_tied: tied, prior } = nearest;
  const shown = neighbors.slice(0, most);
  const words = summary(shown, neighbors, tied) + beside(prior);
  const listing = Object.assign(records(card, record, shown, "Nearest records"), {
    id: "neighbours",
  });
  fill("nearest", make("p", { id: "neighbours-summary" }, words), listing);
  if (!ofClasses.length) return;
  const areMany = card.labels.length > MOST_CLASSES;
  const which = areMany ? `the ${MOST_CLASSES} likeliest classes` : "each class";
  const title = `The nearest of ${which}`;
  fill("by-class", make("h3", {}, title), records(card, record, ofClasses, title));
}

function records(card, record, neighbours, label) {
  const isAdjusted = neighbours.some((each) => (each.adjusted ?? each.label) !== each.label);
  const about = [
    [card.target, (each) => written(each.label)],
    ...(isAdjusted ? [["Adjusted to this case", (each) => written(each.adjusted)]] : []),
    ["Share of the vote", (each) => percent(each.weight)],
    ["Distance", (each) => number(each.distance, 3)],
  ];
  const features = card.features
    .toSorted((a, b) => b.importance - a.importance)
    .slice(0, MOST_COLUMNS);
  const own = row("chosen", "This case", [
    ...about.map(() => cell("")),
    ...features.map(({ name }) => cell(written(record[name]))),
  ]);
  const others = neighbours.map((each) =>
    row(each.weight ? "" : "silent", each.id, [
      ...about.map(([, text]) => cell(text(each))).map(wrappedIfLong),
      ...features.map((one) => compared(one, each.features[one.name], record[one.name])),
    ]),
  );
  const headings = ["Record", ...about.map(([name]) => name), ...features.map(({ name }) => name)];
  return table(label, headings, [own, ...others]);
}

function wrappedIfLong(element) {
  element.classList.toggle("long", element.textContent.length > LONG_NAME);
  return element;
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
  if (value === null) return make("span", { role: "img", ariaLabel: "not measured" }, "–");
  return typeof value === "number" ? number(value, 6) : value;
}

function compared({ categories, training_range: range }, value, typed) {
  // A number may have been typed with a limit or a unit, or as yes or no.
  const isWritten = !categories && typeof typed === "string";
  const own = isWritten ? (typed.match(/-?\d*\.?\d+/)?.map(Number)[0] ?? null) : typed;
  if (value === null || own === null || value === own) return cell(written(value));
  const large = categories || Math.abs(value - own) > LARGE_GAP * (range[1] - range[0]);
  const [sign, meaning] = categories
    ? ["≠", "differs"]
    : value > own
      ? ["▲", "higher"]
      : ["▼", "lower"];
  const mark = make("span", { className: "mark", role: "img", ariaLabel: meaning }, sign);
  return cell([mark, written(value)], large ? "differs far" : "differs");
}
