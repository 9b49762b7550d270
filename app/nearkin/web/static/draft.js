// A case as the user has given it so far, and as the record that it stands for.

import { outcome } from "./dom.js";
import { draft, state } from "./state.js";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const COMMA_OR_THOUSANDS = /(?<![\d.,])[1-9]\d{0,2},\d{3}(?![\d.,])/;

export const EMPTY = {
  typed: new Map(), // Text, by feature.
  extrapolate: false,
  example: undefined, // The example that the values are from.
  isVaried: false, // Whether the user chose to go on from that example.
  dropped: undefined, // The example that typing has just taken away.
  problems: [], // Of the last refusal, for the fields that have not changed since.
  isCounted: false, // Whether these values have been counted for drift.
  pasted: undefined, // How a pasted row was matched to the fields.
};

/** An example is of one version of the model, and goes with it. */
export function currentCase() {
  const given = draft("case") ?? EMPTY;
  return given.example === undefined || given.version === state.card?.version ? given : EMPTY;
}

export const exampleTitle = (card, name) =>
  card.labels ? `Typical ${outcome(card, name)}` : `Typical for ${name} ${card.target}`;

/** `1,234` may be about one or about a thousand. */
export const isAmbiguous = (text) => COMMA_OR_THOUSANDS.test(text);

export function recordOf({ features }, { typed }) {
  const entries = features.map((each) => [each.name, valueOf(each, typed.get(each.name) ?? "")]);
  return Object.fromEntries(entries);
}

/** A mark that repeats, or that the other follows, separates thousands. */
const THOUSANDS = /^\D*\d{1,3}([.,])\d{3}(?:(?:\1\d{3})+|(?:\1\d{3})*(?!\1)[.,]\d+)\D*$/;

function withPoint(text) {
  const grouped = text.match(THOUSANDS);
  return (grouped ? text.replaceAll(grouped[1], "") : text).replace(",", ".");
}

function valueOf({ categories }, typed) {
  if (!typed.trim()) return null;
  if (categories) return typed;
  const text = isAmbiguous(typed) ? typed.trim() : withPoint(typed.trim());
  // Anything else goes as text, for the server to read as a limit or a unit, or to refuse.
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : text;
}
