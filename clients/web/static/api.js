// Calls to the server. URLs are relative, since the page may be under a proxy's prefix.

import { byId } from "./dom.js";

// Services behind one proxy share an origin, and must not be sent each other's keys.
const KEY_ITEM = `tagbank-key ${new URL(".", location).pathname}`;
const BUSY_STATUSES = [429, 503];
const BUSY_WAITS_MS = [500, 1500, 4000];
const MAX_IMAGE_BYTES = 64 << 20;

let keyQuestion = null;

// Resolves to whether a key was given. Calls that are refused together share one question.
function askForKey(refusedBefore) {
  keyQuestion ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    byId("key-error").textContent = refusedBefore ? "The server refused that key." : "";
    dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "use";
      if (given) sessionStorage.setItem(KEY_ITEM, byId("key").value.trim());
      byId("key").value = "";
      keyQuestion = null;
      resolve(given);
    };
    dialog.showModal();
  });
  return keyQuestion;
}

// The user would not give a key, so further calls are pointless.
export class KeyError extends Error {}

async function call(url, { body, type, signal } = {}) {
  const waits = [...BUSY_WAITS_MS];
  for (;;) {
    const key = sessionStorage.getItem(KEY_ITEM);
    const headers = {
      ...(key && { Authorization: `Bearer ${key}` }),
      ...(type && { "Content-Type": type }),
    };
    const response = await fetch(url, {
      method: body ? "POST" : "GET",
      headers,
      body,
      signal,
    }).catch(() => {
      throw new Error("The server did not answer.");
    });
    if (response.ok) return response.json();
    if (response.status === 401) {
      const renewed = key !== sessionStorage.getItem(KEY_ITEM) || (await askForKey(key !== null));
      if (!renewed) throw new KeyError("This server needs an API key.");
    } else if (BUSY_STATUSES.includes(response.status) && waits.length > 0) {
      await new Promise((resolve) => setTimeout(resolve, waits.shift()));
    } else {
      // A proxy's errors are not JSON.
      const answer = await response.json().catch(() => null);
      throw new Error(
        answer?.error?.message ?? `The server answered with status ${response.status}.`,
      );
    }
  }
}

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export async function listModels() {
  return (await call("v1/models")).models;
}

// Every label of the model, accepted or not, best first.
export async function annotate(file, model, signal) {
  // A server that refuses a body halfway may close the connection before its reason is read.
  if (file.size > MAX_IMAGE_BYTES) throw new Error("The file is larger than 64 MiB.");
  const query = new URLSearchParams({ model, all: true });
  return call(`v1/annotate?${query}`, { body: file, type: "application/octet-stream", signal });
}

// One label for each name, in order. Sent as JSON, since a query would split names at commas.
export async function scoreNames(file, model, names, { heatMaps = false, signal }) {
  const settings = { model, only: names, heatMaps };
  const body = JSON.stringify({ image: await base64Of(file), settings });
  return (await call("v1/annotate", { body, type: "application/json", signal })).labels;
}
