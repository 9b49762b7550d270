// Small helpers for the page. Text from a model only ever enters the document as text nodes.

const formats = []; // By significant digits.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export function fill(id, ...children) {
  byId(id).replaceChildren(...make("div", {}, ...children).childNodes);
}

export function on(id, type, action) {
  byId(id).addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    action(event.target, event);
  });
}

export const paragraph = (className, ...children) => make("p", { className }, ...children);

export const button = (text, onclick, className = "") =>
  make("button", { type: "button", onclick, className }, text);

/** Under every result. */
export const signature = ({ name, version }) =>
  paragraph("hint signature", `From model ${name}, version ${version}.`);

/** For a result that has no value yet. */
export const awaited = ({ error }, text) =>
  error ? make("p", { className: "notice error", role: "alert" }, error) : paragraph("hint", text);

export const row = (className, name, cells) =>
  make("tr", { className }, make("th", { scope: "row" }, breakable(name)), cells);

export const cell = (content, className = "") => make("td", { className }, content);

/** It scrolls sideways, by keyboard too, if it must. */
export function table(label, headings, rows) {
  const head = headings.map((heading) => make("th", { scope: "col" }, breakable(heading)));
  return make(
    "div",
    { className: "scroll", tabIndex: 0, role: "group", ariaLabel: label },
    make("table", {}, make("thead", {}, make("tr", {}, head)), make("tbody", {}, rows)),
  );
}

/** One of a list of class `bars`. It runs between two shares of the width. */
export function bar(name, from, to, text, className = "") {
  const style = `margin-left: ${from * 100}%; width: ${(to - from) * 100}%`;
  return make(
    "li",
    { className },
    make("span", {}, breakable(name)),
    make("span", { className: "track" }, make("span", { style })),
    make("span", {}, text),
  );
}

/** Lets a long name break after an underscore. */
export const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, make("wbr")]);

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const count = (value) => value.toLocaleString("en");

export function number(value, digits = 4) {
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e15)) return value.toExponential(digits - 1);
  const kept = Math.max(digits, Math.floor(Math.log10(size)) + 1); // Never round the whole part.
  // Making a format costs far more than using one. "min2" keeps the comma out of a year.
  formats[kept] ??= new Intl.NumberFormat("en", {
    maximumSignificantDigits: kept,
    useGrouping: "min2",
  });
  return formats[kept].format(value);
}

/** Never rounds to a certainty that is not there. */
export function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share >= 0.9995 && share < 1 - 1e-9) return ">99.9%";
  return share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });
}

export const listed = (items, type = "conjunction") =>
  new Intl.ListFormat("en-GB", { type }).format(items);

/** The first few, and a count of the rest. */
export function someOf(items, most, type = "conjunction") {
  if (items.length <= most + 1) return listed(items, type);
  return listed([...items.slice(0, most), `${count(items.length - most)} others`], type);
}

/** A label such as `0` or `yes` says nothing without its column. */
export function outcome({ target }, label) {
  const isBare = /^(.?.?|[-\d.,]+|yes|no|true|false|positive|negative)$/is.test(label);
  return isBare ? `${target} = ${label}` : label;
}
