// The form, made from a model's features. An empty field means not measured.

import { awaited, breakable, byId, fill, make, number, paragraph } from "./dom.js";
import { currentCase, exampleTitle, isAmbiguous } from "./draft.js";
import { result, state, watch } from "./state.js";

const NOT_MEASURED = "not measured";
const MOST_IN_ONE_COLUMN = 12;
const LONGEST_BESIDE_LABEL = 11;

let fields = new Map(); // By feature name.
let typingIn; // The model and feature that had the focus when the form was last taken away.

export const fieldOf = (control) => control.dataset.feature;

watch(
  () => [state.card],
  (card) => {
    const features = card?.features ?? [];
    if (card) queueMicrotask(() => restoreFocus(card)); // Once the view is shown again.
    else typingIn = { model: state.name, feature: fieldOf(document.activeElement) };
    fields = new Map(features.map((each, at) => [each.name, buildField(each, `field-${at}`)]));
    fill("fields", ...[...fields.values()].map(({ element }) => element));
    byId("case-view").classList.toggle("many", features.length > MOST_IN_ONE_COLUMN);
  },
);

watch(
  () => [state.card, currentCase(), result("pasted")],
  (card, given, pasting) => {
    if (!card) return;
    const ofExample = card.examples[given.example] ?? {};
    for (const [name, { control, feature }] of fields) {
      const text = given.typed.get(name) ?? "";
      // A pasted category may be one that the model does not know.
      if (feature.categories) {
        control.length = 1 + feature.categories.length;
        if (text && !feature.categories.includes(text)) control.add(new Option(text, text));
      }
      if (control.value !== text) control.value = text;
      control.classList.toggle("of-example", text === String(ofExample[name]));
    }
    byId("extrapolate").checked = given.extrapolate;
    fill("origin", pasting && !pasting.value ? awaited(pasting, "Reading…") : origin(card, given));
  },
);

watch(
  () => [state.card, result("answer")?.value, currentCase().problems],
  (_, answer, problems) => {
    for (const name of fields.keys()) mark(name, "", "");
    for (const { feature, code, message } of answer?.warnings ?? []) {
      if (code !== "imputed") mark(feature, message, "warning");
    }
    for (const problem of answer?.error?.detail ?? problems) {
      mark(problem.loc.at(-1), inFormsWords(problem), "error");
    }
  },
);

/** A model can be replaced while someone types. */
function restoreFocus({ name }) {
  const isFree = document.activeElement === document.body;
  if (isFree && typingIn?.model === name) fields.get(typingIn.feature)?.control.focus();
}

/** Where the values came from, if the user did not type them all. */
function origin(card, { example, isVaried, dropped, pasted, typed }) {
  if (dropped?.version === card.version) {
    const keep = make("button", { type: "button" }, "Keep them, to try a variation");
    return paragraph("notice", "The example's other values were cleared. ", keep);
  }
  if (example !== undefined) {
    const changed = isVaried ? ", with your changes" : "";
    const title = `This is an example: ${exampleTitle(card, example)}${changed}.`;
    const then = isVaried ? "Clear it before you enter a real case." : "Typing starts a new case.";
    return paragraph("notice info", `${title} ${then}`);
  }
  if (pasted === "by position") {
    return paragraph("notice", "The row had no headings, so it filled the fields in their order.");
  }
  const matched = `${typed.size} of the ${card.features.length} fields by its headings`;
  return pasted && paragraph("notice info", `The pasted row filled ${matched}.`);
}

/** The server words its messages for JSON. */
function inFormsWords({ loc, type, msg }) {
  if (type === "implausible") return msg.replace("ask to extrapolate", "tick Extrapolate");
  if (type !== "finite_number") return msg;
  const text = currentCase().typed.get(loc.at(-1));
  if (isAmbiguous(text)) {
    const readings = `${text.replace(",", ".")} or ${text.replace(",", "")}`;
    return `This comma could mark decimals or thousands. Write ${readings}.`;
  }
  const { kind, unit } = fields.get(loc.at(-1)).feature;
  const wanted = kind === "boolean" ? "1 or 0, or yes or no" : "one number";
  return `Write ${wanted}${unit ? `, in ${unit}` : ""}. Leave it empty if it was not measured.`;
}

function mark(name, text, kind) {
  const field = fields.get(name);
  if (!field) return;
  Object.assign(field.message, { textContent: text, className: `message ${kind}` });
  field.control.ariaInvalid = kind === "error" ? "true" : null;
}

function buildField(feature, id) {
  const control = feature.categories ? categoryControl(feature) : numberControl(feature);
  const message = make("p", { id: `${id}-message`, className: "message" });
  const hint = make("span", { id: `${id}-hint`, className: "hint" }, hintFor(feature));
  const label = make("label", { htmlFor: id }, breakable(feature.name));
  control.id = id;
  control.dataset.feature = feature.name;
  control.setAttribute("aria-describedby", `${hint.id} ${message.id}`);
  const isWide = feature.categories?.some((name) => name.length > LONGEST_BESIDE_LABEL);
  const className = isWide ? "field stacked" : "field";
  const element = make("div", { className }, label, control, hint, message);
  return { feature, control, message, element };
}

function categoryControl({ categories }) {
  const options = categories.map((name) => new Option(name, name));
  return make("select", {}, new Option(NOT_MEASURED, ""), options);
}

function numberControl({ plausible_range: [low] }) {
  // A text field, because a number field hides what it cannot read. A phone's decimal keypad has no
  // minus sign.
  return make("input", {
    placeholder: NOT_MEASURED,
    inputMode: low !== null && low >= 0 ? "decimal" : "text",
  });
}

function hintFor({ kind, description, categories, unit, ...ranges }) {
  if (categories) return description;
  if (kind === "boolean") return `${description} 1 for yes, 0 for no.`.trim();
  const declared = ranges.declared_range?.includes(null) ? null : ranges.declared_range;
  const [low, high] = (declared ?? ranges.training_range).map((end) => number(end));
  if (description.includes(`from ${low} `)) return description;
  const range = `${declared ? "From" : "Seen from"} ${low} to ${high}${unit ? ` ${unit}` : ""}.`;
  return `${description} ${range}`.trim();
}
