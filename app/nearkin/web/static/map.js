// The flat map of the training records, with the case and its neighbours on it.

import { ranked } from "./answer.js";
import { loadPlotly } from "./api.js";
import { byId, count, number, outcome } from "./dom.js";
import { draw } from "./plots.js";
import { result, state, watch } from "./state.js";

const INK = "#16202a";
const SYMBOLS = ["circle", "triangle-up", "square", "diamond", "cross", "x", "triangle-down"];
const MOST_VOTED_CLASSES = 4;
const HEIGHT = 320;

const maps = new Map(); // By version.

// plotly reads tags, entities and %{...} in every piece of text.
const plain = (text) => text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
const wrapped = (text) => text.match(/.{1,34}(\s|_|$)|.{1,34}/gs).map(plain).join("<br>");
const scatter = (points, more) => ({
  x: points.map((p) => p[0]),
  y: points.map((p) => p[1]),
  mode: "markers",
  ...more,
});

export async function fetchMap(client, card, record, answer, neighbours) {
  const [map, { points }] = await Promise.all([
    maps.get(card.version) ?? client.get("/map"),
    client.post("/map/place", [record, ...neighbours.map(({ features }) => features)]),
    loadPlotly(),
  ]);
  maps.set(card.version, map);
  return { map, points, answer, neighbours };
}

watch(
  () => [result("map")?.value, result("map")?.error],
  (value, error) => {
    byId("map-panel").hidden = !value && !error;
    byId("map").hidden = !value;
    byId("map-caption").textContent = error ?? "";
    if (value) drawMap(state.card, value);
  },
);

function drawMap(card, { map, points, answer, neighbours }) {
  const [own, ...near] = points;
  const data = [
    ...(card.labels ? byClass(card, map, answer) : [byValue(card.target, map)]),
    scatter(near, {
      name: `Nearest ${near.length}`,
      marker: { symbol: "circle-open", size: 12, color: INK, line: { width: 1.2 } },
      hovertext: neighbours.map(({ id, label }) =>
        plain(`Record ${id}: ${card.labels ? label : number(label)}`),
      ),
      hoverinfo: "text",
    }),
    scatter([own], {
      name: "This case",
      marker: { symbol: "star", size: 17, color: "#f0e442", line: { color: INK, width: 1.3 } },
      hoverinfo: "name",
    }),
  ];
  const axis = { showticklabels: false, showgrid: false, fixedrange: false };
  const sample =
    map.points.length < card.rows
      ? `a sample of ${count(map.points.length)} records`
      : "the records";
  byId("map-caption").textContent =
    `A flat view of ${sample} as the model compares them: close points are alike. It keeps ` +
    `about ${Math.round(map.spread_shown * 100)}% of their spread` +
    (map.spread_shown < 0.95 ? ", so neighbours may look apart." : ".");
  // Dragging zooms with a mouse, but must go on scrolling the page under a finger.
  const dragmode = matchMedia("(pointer: fine)").matches && "zoom";
  if (dragmode) byId("map-caption").append(" Drag to zoom; double-click to undo.");
  const height = HEIGHT + 40 * data.filter(({ name }) => name?.includes("<br>")).length;
  const legend = { itemsizing: "constant" };
  const layout = { height, showlegend: true, plot_bgcolor: "#f8fafc", legend, dragmode };
  draw(byId("map"), { data, layout: { ...layout, xaxis: { ...axis }, yaxis: { ...axis } } });
}

/** Where there are more classes than colours, only those that lead the vote get one. */
function byClass(card, { points, outcomes, palette }, answer) {
  const { labels } = card;
  const voted = ranked(answer)
    .filter(([, share]) => share > 0)
    .map(([label]) => label);
  const coloured = labels.length <= palette.length ? labels : voted.slice(0, MOST_VOTED_CLASSES);
  const group = (name, belongs, color, symbol) =>
    scatter(
      points.filter((_, row) => belongs(labels[outcomes[row]])),
      {
        name: wrapped(name),
        marker: { color, symbol, size: symbol.startsWith("triangle") ? 8 : 6, opacity: 0.6 },
        hoverinfo: "skip",
      },
    );
  return [
    group("Other classes", (label) => !coloured.includes(label), "#c3cbd4", "circle"),
    ...coloured.map((name, at) =>
      group(outcome(card, name), (label) => label === name, palette[at], SYMBOLS[at]),
    ),
  ].filter(({ x }) => x.length);
}

function byValue(target, { points, outcomes }) {
  const colorbar = {
    thickness: 10,
    outlinewidth: 0,
    title: { text: wrapped(target), side: "right" },
  };
  const colorscale = [
    [0, "#a9d6f0"],
    [0.4, "#2b8cc4"],
    [1, "#081d58"],
  ];
  const marker = { color: outcomes, colorscale, size: 6, opacity: 0.8, colorbar };
  return scatter(points, { marker, showlegend: false, hoverinfo: "skip" });
}
