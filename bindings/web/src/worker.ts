// Solves one `cuckoo_cycle` challenge, off the page's thread.

import { initSync, solveCuckoo } from "./core.js";

export interface Job {
  readonly module: WebAssembly.Module;
  readonly data: Uint8Array;
}

onmessage = ({ data: { module, data } }: MessageEvent<Job>) => {
  initSync({ module });
  postMessage(solveCuckoo(data));
};
