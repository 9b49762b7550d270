// A case as the user has given it so far, and as the record that it stands for.

import { outcome } from "./dom.js";
import { draft } from "./state.js";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const COMMA_OR_THOUSANDS = /(?<![\d.,])[1-9]\d{0,2},\d{3}(?![\d.,])/;

export const EMPTY = {
  typed: new Map(), // Text, by feature.
  extrapolate: false,
  example: undefined, // The example that the values are from.
  isVaried: false, // Whether the user chose to go on from that example.
  dropped: undefined, // The example that typing has just taken away.
  pasted: undefined, // How a pasted row was matched to the fields.
};

export const currentCase = () => draft("case") ?? EMPTY;

export const exampleTitle = (card, name) =>
  card.labels ? `Typical ${outcome(card, name)}` : `Typical for ${name} ${card.target}`;

/** `1,234` may be about one or about a thousand. */
export const isAmbiguous = (text) => COMMA_OR_THOUSANDS.test(text);

export function recordOf({ features }, { typed }) {
  const entries = features.map((each) => [each.name, valueOf(each, typed.get(each.name) ?? "")]);
  return Object.fromEntries(entries);
}

function valueOf({ categories }, typed) {
  if (!typed.trim()) return null;
  if (categories) return typed;
  const text = isAmbiguous(typed) ? typed.trim() : typed.trim().replace(",", ".");
  // Anything else goes as text, for the server to read as a limit or a unit, or to refuse.
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : text;
}
