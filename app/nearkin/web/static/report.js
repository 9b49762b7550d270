// The report, which the server writes.

import { loadPlotly } from "./api.js";
import { awaited, byId, fill, on, save } from "./dom.js";
import { forgetPlots, watchPlots } from "./plots.js";
import { load, result, state, update, watch } from "./state.js";

async function fetchReport(client) {
  const [html] = await Promise.all([client.get("/report/body", "text"), loadPlotly()]);
  return html;
}

watch(
  () => [state.view === "report" && state.catalogue?.may_show_records && state.card],
  (card) => {
    if (card && !result("report")?.value) queueMicrotask(() => load(card, "report", fetchReport));
  },
);

watch(
  () => [result("report")],
  (found) => {
    const report = byId("report");
    forgetPlots(report);
    if (!found?.value) return fill("report", found && awaited(found, "Preparing the report…"));
    report.innerHTML = found.value; // The server's templates have escaped it.
    watchPlots(report);
    if (location.hash) byId(location.hash.slice(1))?.scrollIntoView();
  },
);

on("save-report", "click", async () => {
  const { card } = state;
  const file = await load(card, "report file", (client) => client.get("/report", "blob"));
  if (file) save(file, `${card.name}-report.html`);
  else update({ news: result("report file")?.error ?? "" });
});
