// Drawing with plotly. The report file inlines this module, so it imports nothing.

const AXIS = {
  automargin: true,
  fixedrange: true, // Dragging over a plot then scrolls the page, as it does elsewhere.
  gridcolor: "#e9edf1",
  zeroline: false,
  ticklabelstandoff: 4,
  title: { standoff: 10 },
};
const TEMPLATE = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#3e4c59" },
    margin: { l: 8, r: 12, t: 8, b: 8 },
    paper_bgcolor: "rgba(0, 0, 0, 0)",
    plot_bgcolor: "rgba(0, 0, 0, 0)",
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    hovermode: "closest",
    dragmode: false,
    xaxis: AXIS,
    yaxis: AXIS,
  },
};
const PAPER_WIDTH = 620; // Inside a panel, on A4 or US letter.
const CONFIG = { displayModeBar: false, showTips: false, typesetMath: false };

const resizing = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.clientWidth && target.clientWidth !== target.layout?.width) {
      Plotly.relayout(target, { width: target.clientWidth });
    }
  }
});

const nearing = new IntersectionObserver(
  (entries) =>
    entries.filter((entry) => entry.isIntersecting).forEach((entry) => drawWaiting(entry.target)),
  { rootMargin: "400px" },
);

export async function draw(element, { data, layout }) {
  await Plotly.react(
    element,
    data,
    { template: TEMPLATE, width: element.clientWidth || undefined, ...layout },
    CONFIG,
  );
  resizing.observe(element);
}

/** Draws each plot as it comes into view, since a report may have a hundred. */
export function watchPlots(root) {
  root.querySelectorAll("[data-figure]").forEach((element) => nearing.observe(element));
}

export function forgetPlots(root) {
  for (const element of root.querySelectorAll(".plot")) {
    nearing.unobserve(element);
    resizing.unobserve(element);
    window.Plotly?.purge(element);
  }
}

function drawWaiting(element) {
  const { figure } = element.dataset;
  nearing.unobserve(element);
  delete element.dataset.figure;
  if (figure) draw(element, JSON.parse(figure));
}

/** A page is laid out for paper only after this, so style.css gives the widths. */
addEventListener("beforeprint", () => {
  document.querySelectorAll("[data-figure]:not(details:not([open]) *)").forEach(drawWaiting);
  const half = PAPER_WIDTH / 2 - 12;
  resizeAll((plot) => (plot.matches(".multiples:not(.broad) *") ? half : PAPER_WIDTH));
});
addEventListener("afterprint", () => resizeAll((plot) => plot.clientWidth));

function resizeAll(widthOf) {
  for (const plot of document.querySelectorAll(".js-plotly-plot")) {
    if (plot.clientWidth) Plotly.relayout(plot, { width: widthOf(plot) });
  }
}
