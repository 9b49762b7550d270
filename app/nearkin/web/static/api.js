// Calls to the server. Paths are relative, so the page also works under a proxy's prefix.

import { make } from "./dom.js";

const NO_ANSWER = "The server did not answer. Is it still running?";
const BY_STATUS = {
  200: "Something other than nearkin answered, such as a login page. Reload this page.",
  401: "That key was not accepted.",
  413: "That is more than the server takes at once. Send it in parts.",
  502: NO_ANSWER,
  503: "The server is too busy, or has stopped. Try again shortly.",
  504: NO_ANSWER,
};

let key = "";
let plotly;

export class Refusal extends Error {
  constructor(status, message) {
    super(message ?? BY_STATUS[status] ?? `The server answered with status ${status}.`);
    this.status = status;
  }
}

export class Outdated extends Refusal {
  constructor() {
    super(200, "The model has just been replaced. Try again.");
  }
}

export function useKey(given) {
  key = given.trim();
}

export const hasKey = () => key !== "";

export const modelPath = (name) => `models/${encodeURIComponent(name)}`;

export async function get(path, signal) {
  return (await request(path, { signal })).body;
}

/** Calls to one model, which fail if another version than the card's answers. */
export function modelClient({ name, version }, signal) {
  const call = async (path, options) => {
    const { body, headers } = await request(modelPath(name) + path, { ...options, signal });
    if ((body.version ?? headers.get("X-Model-Version")) !== version) throw new Outdated();
    return body;
  };
  const send = (path, body, type) => call(path, { method: "POST", body, type });
  return {
    get: (path, as) => call(path, { as }),
    post: (path, body) => send(path, JSON.stringify(body), "application/json"),
    send,
  };
}

async function request(path, { type, as = "json", ...options }) {
  const headers = type ? { "Content-Type": type } : {};
  // A header holds bytes, and the server compares the key as UTF-8.
  if (key) headers["X-API-Key"] = String.fromCharCode(...new TextEncoder().encode(key));
  try {
    const response = await fetch(path, { cache: "no-store", headers, ...options });
    if (!response.ok) throw new Refusal(response.status, await ownMessage(response));
    return { body: await response[as](), headers: response.headers };
  } catch (error) {
    if (error instanceof Refusal || options.signal?.aborted) throw error;
    throw error instanceof SyntaxError ? new Refusal(200) : new Refusal(0, NO_ANSWER);
  }
}

/** Undefined for a proxy's error, whose body may be anything. */
async function ownMessage(response) {
  const detail = (await response.json().catch(() => null))?.detail;
  if (response.status === 401 || !Array.isArray(detail)) return undefined;
  return detail.map((problem) => problem?.msg ?? "").join(" ").trim() || undefined;
}

/** plotly is large, so the form does not wait for it. */
export function loadPlotly() {
  plotly ??= new Promise((onload, reject) => {
    const onerror = () => {
      plotly = undefined;
      reject(new Refusal(0, "The plotting script could not be loaded."));
    };
    document.head.append(make("script", { src: "static/plotly.min.js", onload, onerror }));
  });
  return plotly;
}
