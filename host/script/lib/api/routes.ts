// `api.registerHttpRoute`, whose handler gets a request and a response like those of `node:http`.

import { WithBytes, type Call } from "../platform/host.ts";
import { Buffer } from "../platform/buffer.ts";
import { EventEmitter } from "../platform/node/events.ts";
import { Readable } from "../platform/node/stream.ts";
import { plugin, unsupported, type Feature } from "./feature.ts";

interface Route {
  path: string;
  auth?: "gateway" | "plugin";
  match?: "exact" | "prefix";
  handler(request: object, response: Response): unknown;
}

interface Request {
  /** The path of the manifest's route that the host matched. */
  route: string;
  method: string;
  /** The rest, with the query. */
  url: string;
  headers: [string, string][];
}

type Header = string | number | string[];

const BASE = `/plugins/${plugin.id}`;
/** By their path below `BASE`. */
const routes = new Map<string, Route>();

function registerHttpRoute(route: Route): void {
  const wanted = `/${route.path}`.replace(/\/+/g, "/");
  const isBelowBase = `${wanted}/`.startsWith(`${BASE}/`);
  const path = (isBelowBase ? wanted.slice(BASE.length) : wanted).replace(/\/$/, "") || "/";
  if (!isBelowBase) unsupported.add(`its route ${wanted} is at ${BASE}${path} here`);
  routes.set(path, route);
}

/** Holds the whole response, which goes out when it ends. */
class Response extends EventEmitter {
  statusCode = 200;
  headersSent = false;
  writableEnded = false;
  readonly #headers = new Map<string, Header>();
  readonly #chunks: Uint8Array[] = [];

  setHeader(name: string, value: Header): this {
    this.#headers.set(name.toLowerCase(), value);
    return this;
  }

  getHeader(name: string): Header | undefined {
    return this.#headers.get(name.toLowerCase());
  }

  removeHeader(name: string): void {
    this.#headers.delete(name.toLowerCase());
  }

  writeHead(status: number, ...rest: (string | Record<string, Header> | undefined)[]): this {
    this.statusCode = status;
    const headers = rest.find((it) => typeof it === "object") ?? {};
    for (const [name, value] of Object.entries(headers)) this.setHeader(name, value);
    this.headersSent = true;
    return this;
  }

  write(chunk: string | Uint8Array): boolean {
    this.#chunks.push(typeof chunk === "string" ? Buffer.from(chunk) : chunk);
    return (this.headersSent = true);
  }

  end(chunk?: string | Uint8Array): this {
    if (chunk && typeof chunk !== "function") this.write(chunk);
    this.headersSent = this.writableEnded = true;
    this.emit("finish");
    this.emit("close");
    return this;
  }

  toAnswer(): WithBytes {
    const headers = [...this.#headers].flatMap(([name, values]) =>
      [values].flat().map((value) => [name, String(value)]),
    );
    return new WithBytes({ status: this.statusCode, headers }, Buffer.concat(this.#chunks));
  }
}

function incoming({ method, headers }: Request, url: string, body?: Uint8Array): object {
  const joined: Record<string, string> = {};
  for (const [name, value] of headers) joined[name] = Object.hasOwn(joined, name) ? `${joined[name]}, ${value}` : value;
  return Object.assign(Readable.from(body?.length ? [Buffer.from(body)] : []), {
    method,
    url,
    headers: joined,
    socket: {},
  });
}

function serve(request: Request, call: Call): Promise<WithBytes> {
  const [route, response] = [routes.get(request.route), new Response()];
  const below = request.url.slice(request.route === "/" ? 0 : request.route.length);
  const notFound = () => response.writeHead(404).end("Not Found");
  return new Promise((resolve, reject) => {
    response.once("finish", () => resolve(response.toAnswer()));
    if (!route || (route.match !== "prefix" && !/^\/?(\?|$)/.test(below))) return void notFound();
    const url = route.path.replace(/\/$/, "") + below;
    const handled = route.handler(incoming(request, url.startsWith("/") ? url : `/${url}`, call.bytes), response);
    Promise.resolve(handled).then((took) => took === false && !response.writableEnded && notFound(), reject);
  });
}

export const feature: Feature = {
  api: { registerHttpRoute },
  serve: { route: serve },
  describe: () => ({ routes: Array.from(routes, ([path, { auth }]) => ({ path, public: auth === "plugin" })) }),
};
