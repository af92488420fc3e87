import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { answer, status, type Answer } from "./answers";
import type { World } from "./world";

// Below a path, as behind a proxy, so that an address which is not relative fails.
const root = "/muster/";
const views = `${root}apis/views.muster.dev/v1/`;

const files = new Map([
  [root, { path: "index.html", type: "text/html" }],
  [`${root}app.js`, { path: "build/app.js", type: "text/javascript" }],
  [`${root}app.css`, { path: "build/app.css", type: "text/css" }],
]);

/** Serves the built dashboard and a world's views, as Muster would. */
export class Fixture {
  /** Takes the place of a view's answer, whenever it gives one. */
  fault: (() => Answer | "hang" | undefined) | undefined;

  private readonly server = createServer((request, response) => this.serve(request, response));

  constructor(readonly world: World) {}

  /** Returns the dashboard's address. */
  async start(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${root}`;
  }

  stop(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  private serve(request: IncomingMessage, response: ServerResponse): void {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://127.0.0.1");
    response.setHeader("Content-Security-Policy", "default-src 'self'; img-src 'self' data:");
    const file = files.get(pathname);
    if (file) {
      response.writeHead(200, { "Content-Type": file.type }).end(readFileSync(file.path));
      return;
    }

    const result = pathname.startsWith(views)
      ? (this.fault?.() ?? answer(this.world, pathname.slice(views.length), searchParams))
      : status(404, "there is no such route");
    if (result === "hang") return;
    response
      .writeHead(result.code, { "Content-Type": "application/json" })
      .end(JSON.stringify(result.body));
  }
}
