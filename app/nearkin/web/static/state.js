// The page's one state. Actions change it, and every part of the page is drawn from it alone.

import { Outdated, Refusal, modelClient } from "./api.js";

export const state = {
  isLocked: false,
  catalogue: undefined, // The reply of /models.
  name: undefined, // The picked model.
  view: "case",
  card: undefined, // The picked model's, once it has arrived.
  failure: "",
  news: "",
};

// These are by model, so that a look at another loses nothing. They never leave the tab's memory.
const drafts = new Map(); // What the user gave.
const results = new Map(); // What the server made of it.

const listeners = [];
let recover = () => {};

export function update(changes = {}) {
  Object.assign(state, changes);
  for (const listener of listeners) listener();
}

/** Calls `draw` with what `select` picks from the state, whenever some of that has changed. */
export function watch(select, draw) {
  let drawn;
  listeners.push(() => {
    const picked = select();
    if (drawn?.every((each, at) => each === picked[at])) return;
    drawn = picked;
    draw(...picked);
  });
}

/** `action` gets each refusal, since it may mean that the key or the model has changed. */
export function onRefusal(action) {
  recover = action;
}

const keyOf = (name, slot) => `${name}/${slot}`;

export const draft = (slot) => drafts.get(keyOf(state.name, slot));

export function setDraft(slot, value, name = state.name) {
  drafts.set(keyOf(name, slot), value);
  update();
}

/** `{ value }`, `{ error }`, or neither while it is awaited. Never of another model or version. */
export function result(slot) {
  const found = state.card && results.get(keyOf(state.card.name, slot));
  return found?.version === state.card?.version ? found : undefined;
}

export function forget(...slots) {
  for (const key of slots.map((slot) => keyOf(state.name, slot))) {
    results.get(key)?.controller.abort();
    results.delete(key);
  }
}

export function forgetAll() {
  for (const { controller } of results.values()) controller.abort();
  results.clear();
}

/** Fills a slot with what `work` gets from the card's model. Undefined if that failed. */
export async function load(card, slot, work) {
  const key = keyOf(card.name, slot);
  const controller = new AbortController();
  const settle = (outcome) => {
    results.set(key, { version: card.version, controller, ...outcome });
    update();
  };
  results.get(key)?.controller.abort(); // So a slow reply never overwrites a newer one.
  settle({});
  try {
    const value = await work(modelClient(card, controller.signal));
    controller.signal.throwIfAborted();
    settle({ value });
    return controller.signal.aborted ? undefined : value;
  } catch (error) {
    if (controller.signal.aborted) return undefined;
    if (!(error instanceof Refusal)) throw error;
    settle({ error: error.message });
    if (error instanceof Outdated || [401, 404].includes(error.status)) recover();
    return undefined;
  }
}
