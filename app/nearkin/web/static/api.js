// Calls to the server. Paths are relative, so the page also works under a proxy's prefix.

import { make } from "./dom.js";

let key = "";
let plotly;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function useKey(given) {
  key = given.trim();
}

export const hasKey = () => key !== "";

export const modelPath = (name) => `models/${encodeURIComponent(name)}`;

export async function request(path, { headers, ...options } = {}) {
  // A header holds bytes, and the server compares the key as UTF-8.
  const keyed = key ? { "X-API-Key": String.fromCharCode(...new TextEncoder().encode(key)) } : {};
  const response = await fetch(path, {
    cache: "no-store",
    ...options,
    headers: { ...keyed, ...headers },
  }).catch((error) => {
    throw options.signal?.aborted
      ? error
      : new Refusal(0, "The server did not answer. Is it still running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  const message = detail?.map((problem) => problem.msg).join(" ");
  throw new Refusal(
    response.status,
    message ?? `The server answered with status ${response.status}.`,
  );
}

export async function get(path, signal) {
  return (await request(path, { signal })).json();
}

export async function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return (
    await request(path, { method: "POST", headers, body: JSON.stringify(body), signal })
  ).json();
}

/**
 * A source of abort signals. Each cancels the one before, so a slow reply never overwrites a newer
 * one.
 */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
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
