// The prediction, in numbers and in plain words.

import { byId, count, listed, make, number, percent } from "./dom.js";

const MOST_BARS = 6;
const MOST_NAMES = 3;

export function showAnswer(card, result, warnings) {
  const fields = result.warnings.map(({ feature }) => feature).filter(Boolean);
  const where = fields.length > MOST_NAMES ? `${count(fields.length)} fields` : listed(fields);
  const pointer = `See the warning${fields.length > 1 ? "s" : ""} beside ${where}.`;
  const notices = fields.length ? [...warnings, pointer] : warnings;
  byId("answer").replaceChildren(
    make(
      "p",
      { id: "prediction" },
      card.labels ? result.prediction : number(result.prediction, digits(result)),
    ),
    ...(card.labels ? probabilities(result) : []),
    make(
      "p",
      { id: "certainty" },
      card.labels ? setInWords(card, result) : intervalInWords(card, result),
    ),
    ...notices.map((text) => make("p", { className: "notice" }, text)),
  );
}

export function showNoAnswer(message, isError) {
  byId("answer").replaceChildren(
    make("p", { className: isError ? "notice error" : "hint" }, message),
  );
}

/** [label, probability], likeliest first. */
export function ranked({ probabilities, prediction }) {
  return Object.entries(probabilities).sort(
    (a, b) => (b[0] === prediction) - (a[0] === prediction) || b[1] - a[1],
  );
}

function probabilities(result) {
  const all = ranked(result);
  const shown =
    all.length <= MOST_BARS ? all : all.slice(0, MOST_BARS).filter(([, share]) => share > 0);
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
  const others =
    rest.length > 1 ? `The other ${count(rest.length)} classes have` : "The other class has";
  return [
    make("ul", { id: "probabilities", ariaLabel: "Probabilities" }, bars),
    ...(rest.length
      ? [make("p", { className: "hint" }, `${others} ${percent(restShare)} together.`)]
      : []),
  ];
}

function setInWords({ labels, coverage }, result) {
  const set = ranked(result)
    .map(([label]) => label)
    .filter((label) => result.prediction_set.includes(label));
  const often = percent(coverage);
  const promise = `Prediction sets are made to hold the true class ${often} of the time.`;
  if (set.length === 1)
    return [make("b", {}, `The prediction set holds only ${set[0]}.`), ` ${promise}`];
  const holdsAll = set.length === labels.length && set.length > 2;
  const verdict = holdsAll
    ? "no class can be ruled out"
    : `it could be ${listed(set, "disjunction")}`;
  return [make("b", {}, `Not settled: ${verdict}.`), ` ${promise}`];
}

/** Enough of them to tell the interval's ends apart. */
function digits({ prediction, interval: [low, high] }) {
  return high > low
    ? Math.min(Math.max(4, Math.ceil(Math.log10(Math.abs(prediction) / (high - low))) + 2), 15)
    : 4;
}

function intervalInWords({ coverage }, result) {
  const [low, high] = result.interval;
  if (low === null || high === null)
    return result.warnings.some(({ code }) => code === "extrapolated")
      ? "This case is too far from the training data to put an interval around its value."
      : "There were too few training rows to put an interval around this value.";
  return [
    make(
      "b",
      {},
      `Likely between ${number(low, digits(result))} and ${number(high, digits(result))}.`,
    ),
    ` Intervals are made to hold the true value ${percent(coverage)} of the time.`,
  ];
}
