// Swagger UI. Without the key the server describes no model, so the document is fetched again after
// Authorize.

import { get, latestOnly, useKey } from "./api.js";

const nextDocument = latestOnly();

const thenReload = (action, system) => (payload) => {
  const result = action(payload);
  const [scheme] = Object.values(system.authSelectors.authorized().toJS());
  useKey(scheme?.value ?? "");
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
  const signal = nextDocument();
  try {
    const described = await get("openapi.json", signal);
    const prefix = new URL(".", location.href).pathname.slice(0, -1); // A proxy's, if there is one.
    ui.specActions.updateSpec(
      JSON.stringify(prefix ? { ...described, servers: [{ url: prefix }] } : described),
    );
    ui.specActions.updateLoadingStatus("success");
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

load();
