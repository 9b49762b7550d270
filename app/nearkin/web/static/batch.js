// Scoring an uploaded file.

import { latestOnly, modelPath, request } from "./api.js";
import { byId, count, make, number, save, table } from "./dom.js";

const PREVIEW_ROWS = 8;
const NAMES_SHOWN = 40;
const nextUpload = latestOnly();

let card;

export function openBatch(opened) {
  card = opened;
  nextUpload();
  const names = card.features.map(({ name }) => name);
  const more = names.length > NAMES_SHOWN ? ` and ${count(names.length - NAMES_SHOWN)} more` : "";
  byId("columns").textContent = `${names.slice(0, NAMES_SHOWN).join(", ")}${more}.`;
  byId("scored").replaceChildren();
}

export async function scoreFile(input) {
  const [file] = input.files;
  if (!file) return;
  input.value = ""; // So that choosing the same file again, once corrected, scores it again.
  const signal = nextUpload();
  const headers = { "Content-Type": "text/csv", Accept: "text/csv" };
  byId("scored").replaceChildren(make("p", { className: "hint" }, `Scoring ${file.name}…`));
  try {
    const options = { method: "POST", headers, body: file, signal };
    const scored = await (await request(`${modelPath(card.name)}/predict/batch`, options)).blob();
    showScored(file.name, scored, await scored.text());
  } catch (error) {
    if (!signal.aborted) byId("scored").replaceChildren();
    throw error;
  }
}

function showScored(name, blob, text) {
  const lines = csvRows(text);
  const header = lines.next().value;
  const [first, refusals] = [[], []];
  let [rows, warned, refused] = [0, 0, 0];
  for (const cells of lines) {
    rows += 1;
    const [warnings, error] = cells.slice(-2);
    warned += warnings !== "";
    refused += error !== "";
    if (rows <= PREVIEW_ROWS) first.push([rows, cells]);
    else if (error && refusals.length < PREVIEW_ROWS) refusals.push([rows, cells]);
  }
  const onclick = () => save(blob, `${name.replace(/\.[^.]*$/, "")}-scored.csv`);
  const answered = count(rows - refused);
  const tally = `Answered ${answered} of ${count(rows)} rows, ${count(warned)} with warnings.`;
  const previewed = refusals.length
    ? "The first rows, and the first that were refused."
    : "The first rows.";
  const frame = { className: "scroll", tabIndex: 0, role: "group", ariaLabel: "Preview" };
  byId("scored").replaceChildren(
    make("h2", {}, name),
    refused
      ? make("p", { className: "notice" }, `${tally} The error column explains the rest.`)
      : make("p", {}, tally),
    make(
      "p",
      {},
      make("button", { type: "button", className: "primary", onclick }, "Download the result"),
    ),
    make("div", frame, preview(header, [...first, ...refusals])),
    make(
      "p",
      { className: "hint" },
      `${previewed} The download has every row, with your own columns too.`,
    ),
  );
}

function preview(header, rows) {
  const start = header.lastIndexOf("prediction");
  const columns = [...header.keys()]
    .slice(start)
    .filter((at) => rows.some(([, cells]) => cells[at]));
  const isNumber = (at) =>
    /^(probability|interval)_/.test(header[at]) || (at === start && !card.labels);
  const cell = (text, at) =>
    make("td", {}, text && isNumber(at) ? number(Number(text.replace(",", "."))) : text);
  const line = ([row, cells]) =>
    make(
      "tr",
      {},
      make("th", { scope: "row" }, count(row)),
      columns.map((at) => cell(cells[at], at)),
    );
  return table(["Row", ...columns.map((at) => header[at])], rows.map(line));
}

/** Reads the server's own CSV, which has the upload's delimiter and a line end after every row. */
function* csvRows(text) {
  const [, delimiter] = text.match(/warnings(.)error\n/);
  const escaped = `\\u{${delimiter.codePointAt(0).toString(16)}}`;
  const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${escaped}\\n]*))(${escaped}|\\n)`, "guy");
  let cells = [];
  for (const [, quoted, bare, end] of text.replace(/^sep=.\n/, "").matchAll(cell)) {
    cells.push(bare ?? quoted.replaceAll('""', '"'));
    if (end !== delimiter) {
      yield cells;
      cells = [];
    }
  }
}
