// The vendors' hosts over TLS, and a company's web proxy. Model calls go on to the stand-in.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";

const mockFile = (name) => path.join(process.env.MOCK_FOLDER, name);
// Node and Bun pass over the system's roots, and have to be told of the mock's.
export const MOCK_ROOT = mockFile("root.pem");

const MODEL_CALL = /\/(messages|responses|completions|invoke[\w-]*)(\?|$)|[gG]enerateContent/;
// The company's proxy calls from here, so that the vendor can tell who went round it.
const PROXY_ADDRESS = "127.0.0.2";

// Calls back with the text of each message that a WebSocket's client sends.
function readFrames(socket, onMessage) {
  let [bytes, parts] = [Buffer.alloc(0), []];
  socket.on("data", (data) => {
    bytes = Buffer.concat([bytes, data]);
    while (bytes.length >= 6) {
      const short = bytes[1] & 127;
      const start = { 126: 8, 127: 14 }[short] ?? 6;
      if (bytes.length < start) return;
      const size =
        short < 126 ? short : bytes.readUIntBE(short === 126 ? 2 : 6, short === 126 ? 2 : 4);
      if (bytes.length < start + size) return;
      const mask = bytes.subarray(start - 4, start);
      if ((bytes[0] & 15) < 3) {
        parts.push(bytes.subarray(start, start + size).map((byte, i) => byte ^ mask[i % 4]));
        if (bytes[0] & 128) onMessage(Buffer.concat(parts.splice(0)).toString());
      }
      bytes = bytes.subarray(start + size);
    }
  });
}

function join(near, far) {
  near.pipe(far).pipe(near);
  near.on("error", () => far.destroy());
  far.on("error", () => near.destroy());
}

async function listen(test, server, port) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket));
  await once(server.listen(port, "127.0.0.1"), "listening");
  test.after(() => {
    for (const socket of sockets) socket.destroy();
    return once(server.close(), "close");
  });
  return server.address().port;
}

export class Vendor {
  // Of every host. A message on a WebSocket counts as one, with the method MESSAGE.
  requests = [];
  // JSON by path, for what is no model call. The rest gets 404.
  pages = {};

  static async start(test, provider) {
    const vendor = new Vendor();
    const { port } = new URL(provider);
    const server = https.createServer({
      key: fs.readFileSync(mockFile("vendor.key")),
      cert: fs.readFileSync(mockFile("vendor.pem")),
    });
    server.on("request", (request, response) =>
      vendor.#answer(request, response, port).catch(() => response.destroy()),
    );
    server.on("upgrade", (request, socket) => vendor.#upgrade(request, socket, port));
    await listen(test, server, 443);
    return vendor;
  }

  get modelCalls() {
    return this.requests.filter(({ method, url }) => method !== "GET" && MODEL_CALL.test(url));
  }

  #note({ method, url, headers, socket }, body) {
    const proxied = socket.remoteAddress === PROXY_ADDRESS;
    this.requests.push({ method, host: headers.host, url, headers, body, proxied });
  }

  async #answer(request, response, port) {
    const body = await buffer(request);
    const gzipped = request.headers["content-encoding"] === "gzip";
    this.#note(request, (gzipped ? gunzipSync(body) : body).toString());
    const { method, url, headers } = request;
    if (!MODEL_CALL.test(url)) {
      const page = this.pages[url.split("?")[0]];
      response.writeHead(page === undefined ? 404 : 200, { "content-type": "application/json" });
      return response.end(typeof page === "string" ? page : JSON.stringify(page ?? {}));
    }
    const { host, ...others } = headers;
    const onward = http.request({
      host: "127.0.0.1",
      port,
      method,
      path: url,
      headers: others,
      agent: false,
    });
    const [answer] = await once(onward.end(body), "response");
    const { connection, ...kept } = answer.headers;
    answer.pipe(response.writeHead(answer.statusCode, kept));
  }

  #upgrade(request, socket, port) {
    this.#note(request, "");
    const { url, headers } = request;
    // Uncompressed, so that the messages can be read here.
    const { "sec-websocket-extensions": _, ...plain } = { ...headers, host: "127.0.0.1" };
    const lines = Object.entries(plain).map(([name, value]) => `${name}: ${value}\r\n`);
    const onward = net.connect(port, "127.0.0.1");
    onward.write(`GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    readFrames(socket, (text) => this.#note({ method: "MESSAGE", url, headers, socket }, text));
    join(socket, onward);
  }
}

// Resolves to its URL.
export async function startCompanyProxy(test) {
  const server = http.createServer((_, response) => response.writeHead(405).end());
  server.on("connect", (request, socket) => {
    const [host, port] = request.url.split(":");
    const onward = net.connect({ host, port, family: 4, localAddress: PROXY_ADDRESS }, () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    join(socket, onward);
  });
  return `http://127.0.0.1:${await listen(test, server, 0)}`;
}
