// Calls the service's API, with the token if there is one.

import { address, root } from "./addresses.js";

const TOKEN = `bndrift token for ${root.pathname}`;

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const token = () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);

export function keepToken(value, lasting) {
  (lasting ? localStorage : sessionStorage).setItem(TOKEN, value);
}

export function forgetToken() {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(TOKEN);
}

/** The response to a request under /v1. A file is sent as it is, and any other body as JSON. */
export async function send(method, path, { query, body } = {}) {
  const response = await fetch(address(`v1/${path}`, query), {
    method,
    headers: token() ? { Authorization: `Bearer ${token()}` } : {},
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Problem(0, "The service cannot be reached.");
  });
  if (response.ok) return response;
  // A proxy's error page is no problem document.
  const problem = await response.json().catch(() => ({}));
  throw new Problem(response.status, problem.detail ?? `The service answered ${response.status}.`);
}

export const call = async (...request) => (await send(...request)).json();
export const get = (path, query) => call("GET", path, { query });
export const list = async (path, query) => (await get(path, query)).items;

/** `next` names the service's public address, which need not be this one, so only its cursor is used. */
export const nextCursor = ({ next }) => next && new URL(next).searchParams.get("cursor");

/** Every page of a list. */
export async function listAll(path, query, cursor) {
  const page = await get(path, { ...query, cursor, limit: 100_000 });
  return page.next ? page.items.concat(await listAll(path, query, nextCursor(page))) : page.items;
}
