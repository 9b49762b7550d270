// The form, made from a model's features. An empty field means not measured.

import { breakable, byId, make, number } from "./dom.js";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const NOT_MEASURED = "not measured";

let fields = new Map(); // By feature name.

export function buildFields(features) {
  fields = new Map(
    features.map((feature, at) => [feature.name, buildField(feature, `field-${at}`)]),
  );
  byId("fields").replaceChildren(...[...fields.values()].map((field) => field.element));
}

export function fillFields(record = {}) {
  for (const [name, { control }] of fields)
    control.value = Object.hasOwn(record, name) ? (record[name] ?? "") : "";
}

export function readFields() {
  return Object.fromEntries([...fields].map(([name, { control }]) => [name, read(control)]));
}

/**
 * Puts each problem and warning beside its field, and returns those that are about the whole
 * record.
 */
export function showMessages(problems, warnings) {
  for (const { control, message } of fields.values()) {
    control.ariaInvalid = null;
    message.textContent = "";
  }
  const unplaced = [];
  const place = (name, text, kind) => {
    const field = fields.get(name);
    if (!field) return unplaced.push(text);
    // The server words its messages for JSON, where an empty field is null.
    field.message.textContent = text.replace(
      /, or null if it was not measured\.$/,
      ", such as 2.5, or empty.",
    );
    field.message.className = `message ${kind}`;
    if (kind === "error") field.control.ariaInvalid = "true";
  };
  for (const { feature, message } of warnings) place(feature, message, "warning");
  for (const { loc, msg, type } of problems) {
    place(loc.at(-1), type === "all_missing" ? "Fill in at least one field." : msg, "error");
  }
  return unplaced;
}

function buildField(feature, id) {
  const control = feature.categories ? categoryControl(feature) : numberControl(feature);
  const message = make("p", { id: `${id}-message`, className: "message" });
  const hint = make("span", { id: `${id}-hint`, className: "hint" }, rangeHint(feature));
  const label = make("label", { htmlFor: id, title: feature.description }, breakable(feature.name));
  control.id = id;
  control.setAttribute("aria-describedby", `${hint.id} ${message.id}`);
  const element = make(
    "div",
    { className: "field" },
    make("div", {}, label, hint),
    control,
    message,
  );
  return { control, message, element };
}

function categoryControl({ categories }) {
  return make(
    "select",
    {},
    new Option(NOT_MEASURED, ""),
    categories.map((name) => new Option(name, name)),
  );
}

function numberControl({ plausible_range: [low] }) {
  // A text field, because a number field hides what it cannot read. A phone's decimal keypad has no
  // minus sign.
  return make("input", {
    placeholder: NOT_MEASURED,
    inputMode: low !== null && low >= 0 ? "decimal" : "text",
  });
}

function rangeHint({ kind, categories, unit, declared_range: declared, training_range: seen }) {
  if (categories) return "";
  if (kind === "boolean") return "1 for yes, 0 for no";
  const range = (declared ?? seen).map((end) => number(end ?? NaN)).join(" to ");
  return `${declared ? "" : "seen: "}${range} ${unit ?? ""}`.trim();
}

function read(control) {
  const text = control.value.trim();
  if (!text) return null;
  if (control.matches("select")) return control.value;
  // Anything else goes as text, for the server to refuse by name.
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : text;
}
