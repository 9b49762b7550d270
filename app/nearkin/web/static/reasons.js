// Why: how far each value moves the answer, and what is most worth measuring.

import {
  awaited,
  bar,
  byId,
  count,
  fill,
  make,
  number,
  outcome,
  paragraph,
  percent,
} from "./dom.js";
import { result, state, watch } from "./state.js";

const MOST_BARS = 7;
const MOST_TO_MEASURE = 3;

watch(
  () => [result("reasons")],
  (found) => {
    byId("reasons-panel").hidden = !found;
    if (!found?.value) return fill("reasons", found && awaited(found, "Working out the reasons…"));
    fill("reasons", contributions(state.card, found.value), worthMeasuring(found.value));
  },
);

function contributions(card, { explains, baseline, contributions: all }) {
  const shown = all.length > MOST_BARS + 1 ? all.slice(0, MOST_BARS) : all;
  const sum = (some) => some.reduce((total, { effect }) => total + effect, 0);
  const entries = shown.map(({ feature, value, effect }) => [valued(feature, value), effect]);
  if (shown.length < all.length) {
    entries.push([`${count(all.length - shown.length)} others together`, sum(all) - sum(shown)]);
  }
  const largest = Math.max(...entries.map(([, effect]) => Math.abs(effect))) || 1;
  const bars = entries.map(([name, effect]) => {
    const ends = [0.5, 0.5 + effect / largest / 2].sort((a, b) => a - b);
    const size = card.labels ? (100 * Math.abs(effect)).toFixed(1) : number(Math.abs(effect), 3);
    return bar(name, ...ends, `${effect < 0 ? "−" : "+"}${size}`, effect < 0 ? "down" : "up");
  });
  const points = " Each bar is in percentage points.";
  const [subject, amount, unit] = card.labels
    ? [`the probability of ${outcome(card, explains)}`, percent, points]
    : [explains, number, ""];
  return [
    paragraph(
      "",
      `With nothing measured, the model puts ${subject} at ${amount(baseline)}. ` +
        `This case's values move it to ${amount(baseline + sum(all))}.${unit}`,
    ),
    make("ul", { id: "contributions", className: "bars centred" }, bars),
    paragraph("hint", "This is what the model goes by. It does not show what causes the outcome."),
  ];
}

function valued(feature, value) {
  if (value === null) return `${feature} not measured`;
  return `${feature} = ${typeof value === "number" ? number(value, 6) : value}`;
}

function worthMeasuring({ worth_measuring: all }) {
  const [first, ...next] = all
    .filter(({ gain }) => gain > 0)
    .slice(0, MOST_TO_MEASURE)
    .map(({ feature }) => feature);
  if (first === undefined) return undefined;
  const then = next.length ? ` Next come ${next.join(" and ")}.` : "";
  const advice = make("b", {}, `Most worth measuring: ${first}.`);
  return make("p", { id: "worth-measuring" }, advice, then);
}
