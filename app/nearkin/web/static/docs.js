// Swagger UI. Without the key the server describes no model, so the document is fetched again after
// Authorize.

import { get, hasKey, useKey } from "./api.js";

const WRONG_KEY = "\n\n**That key was not accepted.** Press Authorize and Logout to give another.";
const NO_EXAMPLE = "Try it out shows this server's own reply.";

let loading;

const thenReload = (action, system) => (payload) => {
  const result = action(payload);
  useKey(system.authSelectors.authorized().toJS().bearer?.value ?? "");
  load();
  return result;
};

const ui = SwaggerUIBundle({
  dom_id: "#swagger",
  spec: {},
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  plugins: [
    () => ({
      statePlugins: { auth: { wrapActions: { authorize: thenReload, logout: thenReload } } },
    }),
  ],
});

async function load() {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  try {
    show(await get("openapi.json", signal));
  } catch (error) {
    if (!signal.aborted) document.getElementById("swagger").textContent = error.message;
  }
}

function show(described) {
  const prefix = new URL(".", location.href).pathname.slice(0, -1); // A proxy's, if there is one.
  if (prefix) described.servers = [{ url: prefix }];
  // One box for the key. With two, a wrong key in the first would hide the right one.
  delete described.components.securitySchemes?.key;
  described.security = described.security.filter((each) => each.bearer);
  if (hasKey() && described.tags.length === 1) described.info.description += WRONG_KEY;
  // Swagger UI would make one up, in which every text is "string".
  for (const operation of Object.values(described.paths).flatMap(Object.values)) {
    for (const media of Object.values(operation.responses[200].content ?? {})) {
      media.example ??= NO_EXAMPLE;
    }
  }
  ui.specActions.updateSpec(JSON.stringify(described));
  ui.specActions.updateLoadingStatus("success");
  for (const { name } of described.tags.slice(1)) {
    ui.layoutActions.show(["operations-tag", name], name === "Service");
  }
}

load();
