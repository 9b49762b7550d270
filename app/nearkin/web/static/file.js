// Scoring an uploaded file.

import { operatingPoint } from "./answer.js";
import {
  awaited,
  button,
  byId,
  cell,
  count,
  fill,
  make,
  number,
  on,
  outcome,
  paragraph,
  percent,
  row,
  save,
  signature,
  someOf,
  table,
} from "./dom.js";
import { draft, load, result, setDraft, state, update, watch } from "./state.js";

const NAMES_SHOWN = 40;
const FEW_NAMES = 3;

function score() {
  const file = draft("file");
  if (!file) return;
  const { charset, ...options } = Object.fromEntries(new FormData(byId("reading")));
  const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value));
  const type = charset ? `text/csv; charset=${charset}` : "text/csv";
  update({ news: "" });
  load(state.card, "scored", (client) => client.send(`/score?${query}`, file, type));
}

on("upload", "change", async (input) => {
  const [chosen] = input.files;
  if (!chosen) return;
  const { name } = state;
  // A copy, since a browser cannot send a file again once it has changed on disk.
  const file = new File([await chosen.arrayBuffer()], chosen.name);
  input.value = ""; // So that choosing the same file again, once corrected, scores it again.
  byId("reading").reset(); // What was said of one file is not true of the next.
  setDraft("file", file, name);
  if (state.card?.name === name) score();
});
on("reading", "submit", score);
watch(
  () => [state.name],
  () => byId("reading").reset(),
);

watch(
  () => [state.card, draft("file"), result("scored")],
  (card, file, found) => {
    if (!card) return;
    const names = card.features.map(({ name }) => name);
    byId("columns").textContent = `${someOf(names, NAMES_SHOWN)}.`;
    fill("scored", file && make("h2", {}, file.name), file && content(card, file, found));
  },
);

function content(card, file, found) {
  if (!found) return paragraph("", button("Score it with this version", score, "primary"));
  if (!found.value) return awaited(found, "Scoring…");
  const { rows, refused, warned, notes, drifted, preview, unit, columns } = found.value;
  const tally = `Answered ${count(rows - refused)} of ${count(rows)} row${rows > 1 ? "s" : ""}, `;
  const unlike = `This file is unlike the training data in ${someOf(drifted, FEW_NAMES)}.`;
  const headings = [unit === "row" ? "Row" : "Line", ...columns, "Answer"];
  const lines = preview.map((each) => previewRow(card, each));
  const shown = refused ? "The first rows, and the first that were refused." : "The first rows.";
  return [
    paragraph(refused ? "notice" : "", `${tally}${count(warned)} with warnings.`),
    drifted.length > 0 && paragraph("notice", `${unlike} Check the units and the source.`),
    ...notes.map((note) => paragraph("hint", note)),
    paragraph("", button("Download the result", () => download(file, found.value), "primary")),
    card.threshold !== null && paragraph("", operatingPoint(card)),
    table("Preview", headings, lines),
    paragraph("hint", `${shown} The download has every row, with all your columns.`),
    signature(card),
  ].flat();
}

function previewRow(card, { line, cells, reply }) {
  const remarks = reply.error?.detail.map(withItsFeature) ?? reply.warnings.map((w) => w.message);
  const hidden = remarks.length - FEW_NAMES;
  const text = [...remarks.slice(0, FEW_NAMES), hidden > 0 ? `And ${count(hidden)} more.` : ""];
  const [answer, doubt] = reply.error ? ["No answer.", ""] : inWords(card, reply);
  const remark = paragraph(`message ${reply.error ? "error" : "warning"}`, text.join(" ").trim());
  const own = cells.map((each) => cell(each));
  return row("", count(line), [...own, cell([make("b", {}, answer), ` ${doubt}`, remark])]);
}

function withItsFeature({ loc: [name], msg }) {
  const text = msg
    .replace("a finite number", "a number")
    .replace("ask to extrapolate", "tick Extrapolate under “If the file is read wrongly”");
  return name === undefined || text.startsWith(name) ? text : `${name}: ${text}`;
}

function inWords(card, { prediction, probabilities, prediction_set: set, interval }) {
  if (!card.labels) {
    const range = interval.includes(null) ? [] : interval.map((end) => number(end));
    return [number(prediction), range.length ? `(likely ${range.join(" to ")})` : ""];
  }
  const others = set.filter((label) => label !== prediction).map((label) => outcome(card, label));
  const open = others.length ? ` Not ruled out: ${someOf(others, FEW_NAMES)}.` : "";
  return [outcome(card, prediction), `(${percent(probabilities[prediction])}).${open}`];
}

function download({ name }, { file, suffix }) {
  const bytes = Uint8Array.from(atob(file), (character) => character.charCodeAt(0));
  save(new Blob([bytes]), `${name.replace(/\.[^.]*$/, "")}-scored${suffix}`);
}
