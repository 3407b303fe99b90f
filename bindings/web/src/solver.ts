import type { Job } from "./worker.js";

/** Gives the solution of a login challenge. `signal` says when it is no longer wanted. */
export type Solver = (data: Uint8Array, signal: AbortSignal) => Promise<Uint8Array>;

/** The solver of `cuckoo_cycle`, which starts a worker for each challenge. */
export function cuckooSolver(module: WebAssembly.Module): Solver {
  return async (data, signal) => {
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    try {
      return await new Promise<Uint8Array>((resolve, reject) => {
        worker.onmessage = (event: MessageEvent<Uint8Array>) => {
          resolve(event.data);
        };
        worker.onerror = (event) => {
          event.preventDefault();
          reject(new Error(event.message || "the worker could not be started"));
        };
        signal.onabort = () => {
          reject(new Error("it was cancelled"));
        };
        worker.postMessage({ module, data } satisfies Job);
      });
    } finally {
      worker.terminate();
    }
  };
}
