// The prediction, in numbers and in plain words.

import { byId, count, listed, make, number, percent } from "./dom.js";

const MOST_BARS = 6;

export function showAnswer(card, result, warnings) {
  const besideFields = result.warnings.length - warnings.length;
  const notices = besideFields
    ? [...warnings, besideFields > 1 ? `${besideFields} fields have warnings.` : "One field has a warning."]
    : warnings;
  byId("answer").replaceChildren(
    make("p", { id: "prediction" }, card.labels ? result.prediction : number(result.prediction)),
    ...(card.labels ? probabilities(result) : []),
    make("p", { id: "certainty" }, card.labels ? setInWords(card, result) : intervalInWords(card, result)),
    ...notices.map((text) => make("p", { className: "notice" }, text)),
  );
}

export function showNoAnswer(message, isError) {
  byId("answer").replaceChildren(make("p", { className: isError ? "notice error" : "hint" }, message));
}

/** [label, probability], likeliest first. */
export function ranked({ probabilities, prediction }) {
  return Object.entries(probabilities).sort((a, b) => (b[0] === prediction) - (a[0] === prediction) || b[1] - a[1]);
}

function probabilities(result) {
  const all = ranked(result);
  const shown = all.length <= MOST_BARS ? all : all.slice(0, MOST_BARS).filter(([, share]) => share > 0);
  const bars = shown.map(([label, share]) =>
    make(
      "li",
      {},
      make("span", {}, label),
      make("span", { className: "track" }, make("span", { style: `width: ${share * 100}%` })),
      make("span", {}, percent(share)),
    ),
  );
  const rest = all.slice(shown.length);
  const restShare = rest.reduce((sum, [, share]) => sum + share, 0);
  const others = rest.length > 1 ? `The other ${count(rest.length)} classes have` : "The other class has";
  return [
    make("ul", { id: "probabilities", ariaLabel: "Share of the neighbours' vote" }, bars),
    ...(rest.length ? [make("p", { className: "hint" }, `${others} ${percent(restShare)} of the vote.`)] : []),
  ];
}

function setInWords({ labels, coverage }, result) {
  const set = ranked(result).map(([label]) => label).filter((label) => result.prediction_set.includes(label));
  const promise = `Sets like this are made to hold the true class ${percent(coverage)} of the time.`;
  if (set.length === 1) return [make("b", {}, `The prediction set holds only ${set[0]}.`), ` ${promise}`];
  const verdict =
    set.length === labels.length && set.length > 2 ? "no class can be ruled out" : `it could be ${listed(set, "disjunction")}`;
  return [make("b", {}, `Not settled: ${verdict}.`), ` ${promise}`];
}

function intervalInWords({ coverage }, { interval: [low, high] }) {
  if (low === null || high === null) return "There were too few training rows to put an interval around this value.";
  return [
    make("b", {}, `Likely between ${number(low)} and ${number(high)}.`),
    ` Intervals like this are made to hold the true value ${percent(coverage)} of the time.`,
  ];
}
