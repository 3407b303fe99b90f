// The page's WebSockets, as the core's links.

import type { Core } from "./core.js";

/** What the core asks for. */
export interface Host {
  open(link: number, url: string, baseApp?: string): void;
  send(link: number, bytes: Uint8Array<ArrayBuffer>): void;
  close(link: number): void;
  solve(job: number, kind: string, data: Uint8Array<ArrayBuffer>): void;
}

/** Runs a frame in which the core is told something. */
export type Tell = (news: (core: Core) => void) => void;

/** Given the URL of the login and the `IP:port` of the BaseApp that it names, where to connect. */
export type BaseAppUrl = (login: URL, baseApp: string) => string | URL;

/** With more than this waiting in a socket, calls stay in the core's queue, which has a limit. */
const MAX_BUFFERED = 64 * 1024;

const isLoopback = (host: string): boolean => /^(localhost$|127\.[\d.:]+$|\[::1\]$)/.test(host);

/**
 * Goes where the server says, as any client does, unless the login went through a proxy. That shows
 * in TLS, in a path, or in an address that only the server's own machine could use.
 */
export const defaultBaseAppUrl: BaseAppUrl = (login, baseApp) => {
  const isProxied =
    login.protocol === "wss:" ||
    login.pathname !== "/" ||
    (isLoopback(baseApp) && !isLoopback(login.hostname));
  return isProxied ? login : `ws://${baseApp}`;
};

interface Link {
  readonly socket: WebSocket;
  /** What was sent before it opened. */
  waiting: Uint8Array<ArrayBuffer>[] | undefined;
}

export class Sockets {
  readonly #links = new Map<number, Link>();
  readonly #tell: Tell;
  readonly #baseAppUrl: BaseAppUrl;

  constructor(tell: Tell, baseAppUrl: BaseAppUrl) {
    this.#tell = tell;
    this.#baseAppUrl = baseAppUrl;
  }

  open(id: number, login: string, baseApp?: string): void {
    let socket: WebSocket;
    try {
      socket = new WebSocket(baseApp ? this.#baseAppUrl(new URL(login), baseApp) : login, "binary");
    } catch (error) {
      queueMicrotask(() => {
        this.#tell((core) => {
          core.openFailed(id, String(error));
        });
      });
      return;
    }
    const link: Link = { socket, waiting: [] };
    this.#links.set(id, link);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      for (const bytes of link.waiting ?? []) {
        socket.send(bytes);
      }
      link.waiting = undefined;
    };
    socket.onmessage = ({ data }: MessageEvent<unknown>) => {
      if (data instanceof ArrayBuffer) {
        this.#tell((core) => {
          core.receive(id, new Uint8Array(data));
        });
      }
    };
    socket.onclose = ({ wasClean }) => {
      this.#tell((core) => {
        if (link.waiting) {
          // A browser does not tell a page why.
          core.openFailed(id, `${socket.url} is not reachable, or does not allow this page's site`);
        } else {
          core.closed(id, wasClean);
        }
      });
    };
  }

  send(id: number, bytes: Uint8Array<ArrayBuffer>): void {
    const link = this.#links.get(id);
    if (link?.waiting) {
      link.waiting.push(bytes);
    } else if (link?.socket.readyState === WebSocket.OPEN) {
      link.socket.send(bytes);
    }
  }

  close(id: number): void {
    const socket = this.#links.get(id)?.socket;
    this.#links.delete(id);
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close(1000);
    }
  }

  closeAll(): void {
    for (const id of this.#links.keys()) {
      this.close(id);
    }
  }

  reportBacklogs(core: Core): void {
    for (const [id, { socket }] of this.#links) {
      core.setBacklogged(id, socket.bufferedAmount > MAX_BUFFERED);
    }
  }
}
