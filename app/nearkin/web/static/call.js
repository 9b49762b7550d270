// The curl call that asks what the form would.

import { hasKey, modelPath } from "./api.js";
import { byId, on } from "./dom.js";
import { currentCase, recordOf } from "./draft.js";
import { state, watch } from "./state.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

watch(
  () => [state.card, currentCase()],
  (card, given) => {
    if (!card) return;
    const query = given.extrapolate ? "?extrapolate=true" : "";
    const url = new URL(`${modelPath(card.name)}/predict${query}`, location.href);
    const key = state.catalogue.may_show_records ? "NEARKIN_API_KEY" : "NEARKIN_PREDICT_KEY";
    // One line, with spaces to wrap at.
    const body = JSON.stringify(recordOf(card, given), null, 1).replaceAll("\n", "");
    byId("copy").textContent = "Copy";
    byId("curl").textContent = [
      `curl ${quoted(url.href)}`,
      ...(hasKey() ? [`-H "X-API-Key: $${key}"`] : []),
      "-H 'Content-Type: application/json'",
      `-d ${quoted(body.replace("{ ", "{"))}`,
    ].join(" \\\n  ");
  },
);

on("copy", "click", async (button) => {
  getSelection().selectAllChildren(byId("curl"));
  // Browsers offer the clipboard on localhost and over HTTPS only. Elsewhere the text is left
  // selected.
  const copied = await navigator.clipboard?.writeText(byId("curl").textContent).then(
    () => true,
    () => false,
  );
  button.textContent = copied ? "Copied" : "Selected";
});
