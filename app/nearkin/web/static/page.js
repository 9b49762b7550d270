// The page's frame: the key, the choice of model and view, the address, and changes on the server.

import { Refusal, get, hasKey, modelPath, useKey } from "./api.js";
import { resetExtrapolation } from "./case.js";
import { byId, fill, on } from "./dom.js";
import "./drift.js";
import "./file.js";
import "./report.js";
import { forgetAll, onRefusal, state, update, watch } from "./state.js";

const VIEWS = ["case", "file", "drift", "report"];
const LOOK_EVERY = 4000; // Milliseconds.

let looking; // The look at the server that is under way.

/** Brings the list of models and the card up to date. */
async function look() {
  looking?.abort();
  const { signal } = (looking = new AbortController());
  try {
    const catalogue = await get("models", signal);
    const name = state.name ?? catalogue.default ?? catalogue.models[0]?.name;
    const served = catalogue.models.find((model) => model.name === name);
    const isNew = served && served.version !== state.card?.version;
    const news = isNew && state.card ? replaced(state.card, served) : state.news;
    const card = served && !isNew ? state.card : undefined;
    update({ isLocked: false, catalogue, name, card, news, failure: served ? "" : absent(name) });
    if (isNew) update({ card: await get(modelPath(name), signal) });
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Refusal)) throw error;
    const isLocked = error.status === 401 || state.isLocked;
    update({ isLocked, failure: error.status === 401 && !hasKey() ? "" : error.message });
  } finally {
    if (!signal.aborted) looking = undefined;
  }
}

const replaced = (old, { version }) =>
  `Model ${old.name} has changed from version ${old.version} to ${version}. ` +
  "The old version's results were taken away.";

const absent = (name) =>
  name === undefined
    ? "No model is being served. Make one with `nearkin train`."
    : `There is no model named “${name}” on this server. Pick another.`;

function go({ name = state.name, view = state.view }) {
  const isOtherModel = name !== state.name;
  if (isOtherModel) {
    resetExtrapolation();
    update({ name, view, card: undefined, failure: "", news: "" });
    if (!state.isLocked) look();
  } else update({ view });
}

function goToAddress() {
  const asked = new URLSearchParams(location.search);
  const view = VIEWS.includes(asked.get("view")) ? asked.get("view") : "case";
  go({ name: asked.get("model") ?? state.name, view });
}

const address = ({ name = state.name, view = state.view }) =>
  `?${new URLSearchParams({ model: name, view })}`;

function navigate(place) {
  if (address(place) !== location.search) history.pushState(null, "", address(place));
  go(place);
}

const mayShow = (view) => view !== "report" || state.catalogue.may_show_records;

watch(
  () => [state.name],
  (name) => {
    document.title = name === undefined ? "nearkin" : `${name}: nearkin`;
    if (name !== undefined) history.replaceState(null, "", address({}) + location.hash);
  },
);

watch(
  () => [JSON.stringify(state.catalogue?.models.map(({ name }) => name) ?? []), state.name],
  (names, name) => {
    fill("model", ...JSON.parse(names).map((each) => new Option(each, each)));
    byId("model").value = name;
  },
);

watch(
  () => [state.isLocked],
  (isLocked) => {
    byId("unlock").hidden = !isLocked;
    if (isLocked) byId("key").focus();
  },
);

watch(
  () => [state.failure, state.news],
  (failure, news) => {
    Object.assign(byId("failure"), { textContent: failure, hidden: !failure });
    Object.assign(byId("news"), { textContent: news, hidden: !news });
  },
);

watch(
  () => [state.isLocked, state.catalogue, state.card, state.view, state.failure],
  (isLocked, catalogue, card, view, failure) => {
    const isOpen = Boolean(catalogue) && !isLocked;
    if (isOpen && !mayShow(view)) {
      history.replaceState(null, "", address({ view: "case" }));
      return go({ view: "case" });
    }
    byId("picker").hidden = byId("views").hidden = !isOpen;
    byId("opening").hidden = Boolean(isLocked || card || failure);
    byId("limits").textContent = card?.limits_of_use ?? "";
    for (const tab of byId("views").children) {
      const isPicked = tab.dataset.view === view;
      tab.hidden = !isOpen || !mayShow(tab.dataset.view);
      tab.ariaCurrent = isPicked ? "page" : null;
      byId(`${tab.dataset.view}-view`).hidden = !(isOpen && card && isPicked);
    }
  },
);

on("unlock", "submit", () => {
  useKey(byId("key").value);
  byId("key").value = "";
  forgetAll(); // What may be shown depends on the key.
  update({ card: undefined, failure: "" });
  look();
});
on("model", "change", ({ value }) => navigate({ name: value }));
on("views", "click", ({ dataset: { view } }) => view && navigate({ view }));
addEventListener("popstate", goToAddress);
onRefusal(look);

function lookIfIdle() {
  if (!looking && !state.isLocked && !document.hidden) look();
}
setInterval(lookIfIdle, LOOK_EVERY);
document.addEventListener("visibilitychange", lookIfIdle);

state.isLocked = !byId("unlock").hidden;
goToAddress();
if (!looking && !state.isLocked) look();
