// Requests to the server, with the token. It is kept for this tab only, and is in no cookie.

const KEY = "bw-admin-token";

/** The server has refused a request. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function hasToken() {
  return sessionStorage.getItem(KEY) !== null;
}

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, token);
}

/**
 * @template T
 * @param {string} method
 * @param {string} path Below `api/`.
 * @param {object} [body] A file, or what is to be sent as JSON.
 * @returns {Promise<T>}
 */
export async function request(method, path, body) {
  const headers = new Headers({ Authorization: `Bearer ${sessionStorage.getItem(KEY) ?? ""}` });
  const isJson = body !== undefined && !(body instanceof File);
  if (isJson) headers.set("Content-Type", "application/json");
  const content = body instanceof File || body === undefined ? body : JSON.stringify(body);
  const signal = method === "GET" ? AbortSignal.timeout(10_000) : null;
  const response = await fetch(`api/${path}`, { method, headers, body: content ?? null, signal });
  const text = await response.text();
  const isAnswer = response.headers.get("Content-Type") === "application/json";
  /** @type {unknown} */
  const answer = isAnswer ? JSON.parse(text) : { error: text };
  if (response.ok) return /** @type {T} */ (answer);
  throw new Refusal(response.status, /** @type {{error: string}} */ (answer).error);
}

/**
 * @template T
 * @param {string} path
 * @param {Record<string, string>} [query]
 * @returns {Promise<T>}
 */
export function get(path, query) {
  return request("GET", `${path}?${new URLSearchParams(query).toString()}`);
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Refusal ? error.message : "The server cannot be reached.";
}
