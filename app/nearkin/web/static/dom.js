// Small helpers for the page. Text from a model only ever enters the document as text nodes.

const formats = []; // By significant digits.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export function table(headings, rows) {
  const head = make(
    "tr",
    {},
    headings.map((heading) => make("th", { scope: "col" }, heading)),
  );
  return make("table", {}, make("thead", {}, head), make("tbody", {}, rows));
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
