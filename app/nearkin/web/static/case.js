// What a user can do with one case. The modules that it imports draw the parts of the view.

import "./answer.js";
import "./call.js";
import { byId, count, fill, make, on } from "./dom.js";
import { EMPTY, currentCase, exampleTitle, recordOf } from "./draft.js";
import { fieldOf } from "./form.js";
import { fetchMap } from "./map.js";
import { FEW_NEIGHBOURS, fetchNeighbours } from "./neighbours.js";
import "./reasons.js";
import { forget, load, result, setDraft, state, update, watch } from "./state.js";

/** Whatever was said of the case before is no longer about this one. */
function setCase(changes) {
  forget("pasted", "answer", "reasons", "neighbours", "map");
  setDraft("case", { ...currentCase(), version: state.card?.version, ...changes });
}

export function resetExtrapolation() {
  if (currentCase().extrapolate) setCase({ extrapolate: false });
}

/** An example's other values would pass for the patient's, so they go unless the user says so. */
function type(name, text) {
  const { typed, example, isVaried, version, ...given } = currentCase();
  const problems = (result("answer")?.value?.error?.detail ?? given.problems).filter(
    ({ loc }) => loc.length && loc.at(-1) !== name,
  );
  if (example !== undefined && !isVaried) {
    setCase({ ...EMPTY, typed: new Map([[name, text]]), dropped: { example, typed, version } });
  } else setCase({ typed: new Map([...typed, [name, text]]), problems, isCounted: false });
}

function varyExample() {
  const { typed, dropped } = currentCase();
  const merged = new Map([...dropped.typed, ...typed]);
  setCase({ ...EMPTY, typed: merged, example: dropped.example, isVaried: true });
  byId("fields").querySelector("input, select").focus(); // The button is gone.
}

function useExample(example) {
  setCase({ ...EMPTY, typed: asTyped(state.card.examples[example]), example });
  predict();
}

const asTyped = (record) =>
  new Map(Object.entries(record).map(([name, value]) => [name, String(value ?? "")]));

async function paste(text) {
  const { card } = state;
  const read = await load(card, "pasted", (client) => client.send("/read", text, "text/csv"));
  if (!read || state.card !== card) return;
  const pasted = read.by_name ? "by name" : "by position";
  setCase({ ...EMPTY, typed: asTyped(read.values), pasted });
}

async function predict() {
  const { card, catalogue } = state;
  const record = recordOf(card, currentCase());
  const { extrapolate, example, isCounted } = currentCase();
  const query = `?extrapolate=${extrapolate}`;
  // The same values count once for drift, however often asked about, and an example never.
  const monitor = !isCounted && example === undefined;
  setCase({ problems: [] });
  update({ news: "" });
  const answer = await load(card, "answer", async (client) => {
    // In a batch of one, a refused record is an answer rather than a failed request.
    const { results } = await client.post(`/predict/batch${query}&monitor=${monitor}`, [record]);
    return results[0];
  });
  if (state.card === card) reveal(answer);
  if (!answer || answer.error) return;
  if (state.card === card) setDraft("case", { ...currentCase(), isCounted: true });
  load(card, "reasons", (client) => client.post(`/explain${query}&monitor=false`, record));
  if (!catalogue.may_show_records) return;
  const found = await load(card, "neighbours", (client) =>
    fetchNeighbours(client, card, record, answer, query),
  );
  const nearest = found?.nearest.neighbors.slice(0, FEW_NEIGHBOURS);
  if (found) load(card, "map", (client) => fetchMap(client, card, record, answer, nearest));
}

function reveal(answer) {
  const refused = answer?.error && document.querySelector("#fields [aria-invalid=true]");
  if (refused) refused.focus();
  else if (byId("answer").querySelector("#prediction, .error")) {
    byId("answer-panel").scrollIntoView({ block: "nearest" });
  }
}

watch(
  () => [state.card],
  (card) => {
    if (!card) return;
    byId("pasted").value = "";
    const voters = card.k > 1 ? `the ${count(card.k)} records` : "the record";
    byId("question").textContent = `Predict ${card.target}`;
    byId("about").textContent =
      `From ${voters} most like the case, of ${count(card.rows)} in ${card.source}.`;
    const leaks = card.leaks.join(" ");
    Object.assign(byId("leaks"), { textContent: leaks, hidden: !leaks });
    const offer = (value) => make("button", { type: "button", value }, exampleTitle(card, value));
    fill("examples", Object.keys(card.examples).map(offer));
  },
);

on("case", "submit", predict);
on("clear", "click", () => {
  byId("pasted").value = "";
  setCase(EMPTY);
});
on("examples", "click", (target) => target.matches("button") && useExample(target.value));
on("extrapolate", "change", ({ checked }) => setCase({ extrapolate: checked }));
on("fields", "input", (control) => type(fieldOf(control), control.value));
on("origin", "click", (target) => target.matches("button") && varyExample());
on("pasted", "input", (area, { inputType }) => {
  const isWhole = inputType?.startsWith("insertFrom") || /[\t\n]/.test(area.value);
  if (!isWhole) return; // Enter sends a typed row.
  if (area.value.trim()) paste(area.value);
  area.value = "";
});
on("fields", "paste", (_, event) => {
  const text = event.clipboardData.getData("text");
  if (!text.trim().includes("\t")) return;
  event.preventDefault();
  paste(text);
});
