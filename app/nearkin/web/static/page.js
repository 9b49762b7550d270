// The page's frame: the key, the choice of model and view, and failures.

import { Refusal, get, hasKey, latestOnly, loadPlotly, modelPath, request, useKey } from "./api.js";
import { openBatch, scoreFile } from "./batch.js";
import {
  clearCase,
  copyCall,
  noteChange,
  openCase,
  predict,
  toggleNeighbours,
  useExample,
} from "./case.js";
import { byId, make, save } from "./dom.js";
import { forgetPlots, watchPlots } from "./plots.js";

const VIEWS = ["case", "file", "report"];
const asked = new URLSearchParams(location.search);
const nextModel = latestOnly();
const nextReport = latestOnly();

let view = VIEWS.includes(asked.get("view")) ? asked.get("view") : "case";
let card;
let opened; // The views that have been filled for this model.

async function start() {
  const { models, default: usual } = await get("models");
  byId("unlock").hidden = true;
  if (!models.length)
    throw new Refusal(0, "No model is being served. Make one with `nearkin train`, then reload.");
  const names = models.map((model) => model.name);
  byId("model").replaceChildren(...names.map((name) => new Option(name, name)));
  byId("model").value = [card?.name, asked.get("model"), usual, names[0]].find((name) =>
    names.includes(name),
  );
  await openModel();
}

async function openModel() {
  card = await get(modelPath(byId("model").value), nextModel());
  opened = new Set();
  document.title = `${card.name}: nearkin`;
  byId("limits").textContent = card.limits_of_use;
  byId("picker").hidden = byId("views").hidden = false;
  await show(view);
}

async function show(wanted) {
  view = wanted;
  for (const button of byId("views").children) {
    button.ariaCurrent = button.dataset.view === view ? "page" : null;
    byId(`${button.dataset.view}-view`).hidden = button.dataset.view !== view;
  }
  history.replaceState(null, "", `?${new URLSearchParams({ model: card.name, view })}`);
  if (opened.has(view)) return;
  const filled = opened.add(view);
  try {
    await { case: openCase, file: openBatch, report: openReport }[view](card);
  } catch (error) {
    if (error instanceof Refusal) filled.delete(wanted);
    throw error;
  }
}

async function openReport() {
  const signal = nextReport();
  const report = byId("report");
  forgetPlots(report);
  report.replaceChildren(make("p", { className: "hint", role: "status" }, "Preparing the report…"));
  const response = await request(`${modelPath(card.name)}/report/body`, { signal });
  report.innerHTML = await response.text(); // The server's templates have escaped it.
  await loadPlotly();
  watchPlots(report);
}

async function saveReport() {
  const { name } = card;
  save(await (await request(`${modelPath(name)}/report`)).blob(), `${name}-report.html`);
}

function unlock() {
  useKey(byId("key").value);
  byId("key").value = "";
  return start();
}

function lock() {
  for (const id of ["picker", "views", ...VIEWS.map((name) => `${name}-view`)])
    byId(id).hidden = true;
  byId("unlock").hidden = false;
  byId("key").focus();
}

async function attempt(action) {
  const failure = byId("failure");
  failure.hidden = true;
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401) lock();
    failure.textContent =
      error.status === 401 && hasKey() ? "That key was not accepted." : error.message;
    failure.hidden = false;
    failure.scrollIntoView({ block: "nearest" });
  }
}

function on(id, type, action) {
  byId(id).addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    attempt(() => action(event.target));
  });
}

on("unlock", "submit", unlock);
on("model", "change", openModel);
on("views", "click", (button) => button.dataset.view && show(button.dataset.view));
on("case", "submit", () => predict({ reveal: true }));
on("case", "input", noteChange);
on("case", "retrained", openModel);
on("examples", "click", (button) => button.matches("button") && useExample(button.value));
on("clear", "click", clearCase);
on("more-neighbours", "click", toggleNeighbours);
on("copy", "click", copyCall);
on("upload", "change", scoreFile);
on("save-report", "click", saveReport);

if (byId("unlock").hidden) attempt(start);
else lock();
