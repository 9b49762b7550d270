// The prediction in plain words: what is predicted, what is ruled out, and how sure that is.

import {
  awaited,
  bar,
  count,
  fill,
  listed,
  make,
  number,
  outcome,
  paragraph,
  percent,
  signature,
  someOf,
} from "./dom.js";
import { currentCase, exampleTitle } from "./draft.js";
import { result, state, watch } from "./state.js";

const MOST_BARS = 6;
const MOST_NAMES = 3;
const MOST_POSSIBLE = 20;

watch(
  () => [state.card, result("answer")],
  (card, found) => fill("answer", card ? content(card, found) : []),
);

/** [label, probability], the prediction first and then the likeliest. */
export function ranked({ probabilities, prediction }) {
  return Object.entries(probabilities).sort(
    (a, b) => (b[0] === prediction) - (a[0] === prediction) || b[1] - a[1],
  );
}

function content(card, found) {
  if (!found) return paragraph("hint", "Fill in the case and press Predict, or pick an example.");
  const answer = found.value;
  if (!answer) return awaited(found, "Waiting for the server…");
  if (answer.error) return paragraph("notice error", refusal(answer.error.detail));
  return [
    ofExample(card, currentCase()),
    ...(card.labels ? classification(card, answer) : regression(card, answer)),
    ...warnings(card, answer.warnings),
    signature(card),
  ];
}

function refusal(problems) {
  if (problems.some(({ type }) => type === "all_missing")) return "Fill in at least one field.";
  const names = problems.flatMap(({ loc }) => loc.slice(-1));
  if (!names.length) return problems.map(({ msg }) => msg).join(" ");
  return `No prediction: correct ${someOf(names, MOST_NAMES)}.`;
}

function ofExample(card, { example, isVaried }) {
  if (example === undefined) return undefined;
  const changed = isVaried ? ", with your changes" : "";
  return paragraph("badge", `Example, not a patient: ${exampleTitle(card, example)}${changed}`);
}

function classification(card, answer) {
  const [verdict, meaning] = ruledOut(card, answer);
  const own = ` This case has ${percent(answer.probabilities[card.settings.positive] ?? 0)}.`;
  return [
    make("p", { id: "prediction" }, outcome(card, answer.prediction)),
    make("p", { id: "certainty" }, make("b", {}, verdict), ` ${meaning}`),
    card.threshold !== null && make("p", { id: "operating-point" }, operatingPoint(card), own),
    ...probabilities(card, answer),
  ];
}

/** The promise is for each class by itself: of its true cases, this share is wrongly ruled out. */
function ruledOut(card, answer) {
  const labels = ranked(answer).map(([label]) => label);
  const named = (isIn) =>
    labels
      .filter((label) => answer.prediction_set.includes(label) === isIn)
      .map((label) => outcome(card, label));
  const [possible, out] = [named(true), named(false)];
  if (!out.length) {
    const all = labels.length === 2 ? listed(possible, "disjunction") : "any of the classes";
    return ["Not settled: nothing is ruled out.", `This case could be ${all}.`];
  }
  const open = `Not settled: it could be ${someOf(possible, MOST_POSSIBLE, "disjunction")}. `;
  const cases = out.length > 1 ? "the true cases of any one class" : `cases that are ${out[0]}`;
  const which = out.length > MOST_NAMES ? `the other ${count(out.length)} classes` : listed(out);
  return [
    `${possible.length > 1 ? open : ""}Ruled out: ${which}.`,
    `Of ${cases}, up to about ${oneIn(1 - card.coverage)} are wrongly ruled out.`,
  ];
}

function oneIn(share) {
  const whole = 10 ** Math.max(2, Math.ceil(-Math.log10(share) - 1e-9));
  return `${number(share * whole, 2)} in ${count(whole)}`;
}

export function operatingPoint(card) {
  const { positive, sensitivity, cost } = card.settings;
  const name = outcome(card, positive);
  const aim = sensitivity
    ? `to find about ${percent(sensitivity)} of the cases that are ${name}`
    : `to count missing ${name} as ${number(cost)} times as bad as a false alarm`;
  const rule = `it predicts ${name} when that has a probability of ${percent(card.threshold)}`;
  return `This model is set ${aim}. So ${rule} or more.`;
}

function probabilities(card, answer) {
  const all = ranked(answer);
  const shown = all.length <= MOST_BARS ? all : all.slice(0, MOST_BARS).filter(([, p]) => p > 0);
  const bars = shown.map(([label, share], at) =>
    bar(outcome(card, label), 0, share, percent(share), at ? "" : "leading"),
  );
  const rest = all.slice(shown.length);
  const restShare = percent(rest.reduce((sum, [, share]) => sum + share, 0));
  const others =
    rest.length > 1
      ? `The other ${count(rest.length)} classes have ${restShare} together.`
      : `The other class has ${restShare}.`;
  return [
    make("h3", {}, "Estimated probability"),
    make("ul", { id: "probabilities", className: "bars" }, bars),
    rest.length > 0 && paragraph("hint", others),
  ];
}

function regression(card, answer) {
  const shown = (value) => number(value, digits(answer));
  const [low, high] = answer.interval;
  const isExtrapolated = answer.warnings.some(({ code }) => code === "extrapolated");
  const cause = isExtrapolated
    ? "This case is too far from the training data."
    : "There were too few training rows.";
  const [verdict, meaning] =
    low === null || high === null
      ? ["No range can be given.", cause]
      : [
          `Likely between ${shown(low)} and ${shown(high)}.`,
          `The true value is outside such a range in about ${oneIn(1 - card.coverage)} cases.`,
        ];
  return [
    make("p", { id: "prediction" }, `${card.target} = ${shown(answer.prediction)}`),
    make("p", { id: "certainty" }, make("b", {}, verdict), ` ${meaning}`),
  ];
}

/** Enough of them to tell the interval's ends apart. */
function digits({ prediction, interval: [low, high] }) {
  if (!(high > low)) return 4;
  const needed = Math.ceil(Math.log10(Math.abs(prediction) / (high - low))) + 2;
  return Math.min(Math.max(4, needed), 15);
}

function warnings(card, all) {
  const featuresWith = (isGap) =>
    all.filter((each) => each.feature && (each.code === "imputed") === isGap).map((w) => w.feature);
  const [gaps, odd] = [featuresWith(true), featuresWith(false)];
  const given = `${count(card.features.length - gaps.length)} of ${count(card.features.length)}`;
  return [
    ...all.filter(({ feature }) => !feature).map(({ message }) => message),
    odd.length && `Read this with care: see the note at ${someOf(odd, MOST_NAMES)}.`,
    gaps.length && `This rests on ${given} fields. Not measured: ${someOf(gaps, MOST_NAMES)}.`,
  ]
    .filter(Boolean)
    .map((text) => paragraph("notice", text));
}
