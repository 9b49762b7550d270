// The view of one case: from the form to the answer, its neighbours and the map.

import { showAnswer, showNoAnswer } from "./answer.js";
import { hasKey, latestOnly, modelPath, post } from "./api.js";
import { byId, count, make } from "./dom.js";
import { buildFields, fillFields, readFields, showMessages } from "./form.js";
import { showMap } from "./map.js";
import { showNeighbours } from "./neighbours.js";

const FEW_NEIGHBOURS = 12;
const INVITATION = "Fill in the case, or pick an example.";
const nextPrediction = latestOnly();

let card;
let shown; // The answered record, its neighbours, and whether all of them are listed.

export function openCase(opened) {
  // A new version of the same model keeps the case.
  const kept = opened.name === card?.name && readFields();
  card = opened;
  const examples = Object.keys(card.examples);
  const title = (name) => (card.labels ? `Typical ${name}` : `Typical for ${name} ${card.target}`);
  byId("question").textContent = `Predict ${card.target}`;
  const voters = card.k > 1 ? `a vote of the nearest ${count(card.k)}` : "the nearest";
  byId("about").textContent = `By ${voters} of ${count(card.rows)} records in ${card.source}.`;
  byId("examples").replaceChildren(
    ...examples.map((value) => make("button", { type: "button", value }, title(value))),
  );
  buildFields(card.features);
  withdraw(INVITATION);
  fillFields(kept || card.examples[examples[0]]);
  return predict();
}

export function useExample(name) {
  fillFields(card.examples[name]);
  return predict();
}

export function clearCase() {
  nextPrediction();
  fillFields();
  showMessages([], []);
  showCall();
  withdraw(INVITATION);
}

export function noteChange() {
  nextPrediction();
  showCall();
  byId("case-view").classList.toggle("stale", Boolean(shown));
}

export async function predict({ reveal = false } = {}) {
  const signal = nextPrediction();
  const [path, record, extrapolate] = [
    modelPath(card.name),
    readFields(),
    byId("extrapolate").checked,
  ];
  showCall();
  // In a batch of one, a refused record is an answer rather than a failed request.
  const { results, version } = await post(
    `${path}/predict/batch?extrapolate=${extrapolate}`,
    [record],
    signal,
  );
  if (version !== card.version) return byId("case").dispatchEvent(new Event("retrained"));
  const [result] = results;
  const unplaced = showMessages(result.error?.detail ?? [], result.warnings ?? []);
  if (result.error) {
    withdraw(unplaced.join(" ") || "No prediction: correct the marked fields.", true);
    return document.querySelector("[aria-invalid=true]")?.focus();
  }
  const k = Math.min(
    Math.max(card.k, FEW_NEIGHBOURS),
    card.rows,
    byId("case-view").dataset.maxNeighbors,
  );
  const found = await post(`${path}/neighbors?k=${k}&extrapolate=${extrapolate}`, record, signal);
  shown = { record, found, all: false };
  byId("case-view").classList.remove("stale");
  showAnswer(card, result, unplaced);
  listNeighbours();
  if (reveal) byId("answer-panel").scrollIntoView({ block: "nearest" });
  await showMap(card, record, result, found.neighbors.slice(0, FEW_NEIGHBOURS), signal);
}

export function toggleNeighbours() {
  shown.all = !shown.all;
  listNeighbours();
}

export async function copyCall(button) {
  getSelection().selectAllChildren(byId("curl"));
  // Browsers offer the clipboard on localhost and over HTTPS only. Elsewhere the text is left
  // selected.
  const copied = await navigator.clipboard?.writeText(byId("curl").textContent).then(
    () => true,
    () => false,
  );
  button.textContent = copied ? "Copied" : "Selected";
}

function listNeighbours() {
  const { record, found, all } = shown;
  const total = found.neighbors.length;
  showNeighbours(card, record, found, all ? total : FEW_NEIGHBOURS);
  byId("more-neighbours").hidden = total <= FEW_NEIGHBOURS;
  byId("more-neighbours").textContent = all
    ? `Show the nearest ${FEW_NEIGHBOURS}`
    : `Show all ${count(total)}`;
}

function withdraw(message, isError = false) {
  shown = undefined;
  byId("case-view").classList.remove("stale");
  byId("map-panel").hidden = byId("neighbours-panel").hidden = true;
  showNoAnswer(message, isError);
}

function showCall() {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const query = byId("extrapolate").checked ? "?extrapolate=true" : "";
  // One line, with spaces to wrap at.
  const body = JSON.stringify(readFields(), null, 1).replaceAll("\n", "");
  byId("copy").textContent = "Copy";
  byId("curl").textContent = [
    `curl ${quoted(new URL(`${modelPath(card.name)}/predict${query}`, location.href).href)}`,
    ...(hasKey() ? ['-H "X-API-Key: $NEARKIN_API_KEY"'] : []),
    "-H 'Content-Type: application/json'",
    `-d ${quoted(body.replace("{ ", "{"))}`,
  ].join(" \\\n  ");
}
