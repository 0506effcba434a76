// An agent inside a company's network. The company's proxy takes every name to one TLS server, which
// stands for the vendors and has the stand-in provider behind it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { HttpsProxyAgent } from "https-proxy-agent";
import { healthy, until } from "../install/machine.js";

export const PROXY = "http://127.0.0.1:7420";
export const BEDROCK = "bedrock-runtime.eu-west-1.amazonaws.com";
const PROVIDER_PORT = 7400;
const NAMES = ["api.anthropic.com", "api.openai.com", BEDROCK, "other.test"];
const program = fileURLToPath(new URL("../../build/secateur", import.meta.url));

assert.deepEqual(Object.keys(os.networkInterfaces()), ["lo"], "run this with ./dev test protocols");

export class Network {
  // What reached the vendors, each with its `body`, and what the company's proxy was asked for.
  requests = [];
  tunnels = [];
  // All that the agent has printed.
  log = "";
  #test;

  static async start(test, hostFile = {}) {
    const network = new Network(test);
    const proxy = { https: `127.0.0.1:${await network.#listen()}`, ca_file: network.vendorRoots };
    network.hostFile = { ...hostFile, proxy };
    network.removeTools(["Unused"]);
    network.#spawn("demo", "provider", "--port", `${PROVIDER_PORT}`);
    network.#spawn("agent", "--data", network.data, "--config", network.#path("host.yaml"));
    for (const port of [PROVIDER_PORT, 7421]) await healthy(`http://127.0.0.1:${port}`);
    return network;
  }

  constructor(test) {
    this.#test = test;
    this.home = fs.mkdtempSync(path.join(os.homedir(), "network-"));
    this.data = this.#path("data");
    this.vendorRoots = this.#path("vendor.pem");
    const names = NAMES.map((name) => `DNS:${name}`).join();
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=vendor -addext subjectAltName=${names} -keyout vendor.key -out vendor.pem`;
    execFileSync("openssl", request.split(" "), { cwd: this.home, stdio: "ignore" });
  }

  removeTools(remove) {
    const plugins = ["inference-parser", { name: "tool-prune", config: { remove } }];
    const file = { ...this.hostFile, pipeline: { outbound: { plugins } } };
    fs.writeFileSync(this.#path("host.yaml"), JSON.stringify(file));
  }

  async changeList(remove) {
    this.removeTools(remove);
    await until(async () => (await this.api("state")).lists[0].remove.join() === remove.join());
  }

  async api(name) {
    return (await fetch(`http://127.0.0.1:7421/v1/${name}`)).json();
  }

  async standIn(name) {
    return (await fetch(`http://127.0.0.1:${PROVIDER_PORT}/standin/${name}`)).json();
  }

  // What a connected client dials with. `ca` are the roots that it trusts.
  async webProxy(ca = undefined) {
    const agent = new HttpsProxyAgent((await this.api("state")).webProxy.url);
    const roots = ca ?? (await (await fetch("http://127.0.0.1:7421/v1/ca.pem")).text());
    const connect = agent.connect.bind(agent);
    agent.connect = (request, options) =>
      connect(request, { ...options, ca: roots, ALPNProtocols: ["h2", "http/1.1"] });
    return agent;
  }

  // Waits until the agent has booked what the stand-in has billed, to the micro.
  async expectBooked() {
    const billed = Math.round((await this.standIn("bill")).nanos / 1000);
    assert.ok(billed > 0);
    await until(async () => Math.abs((await this.api("usage")).totals.costMicros - billed) <= 1);
  }

  async expectMetered(requests) {
    const { tokens } = await this.standIn("bill");
    await until(async () => Number((await this.api("usage")).totals.requests) === requests);
    assert.equal(Number((await this.api("usage")).totals.outputTokens), tokens.output);
  }

  #path(name) {
    return path.join(this.home, name);
  }

  #spawn(...words) {
    const child = spawn(program, words, { env: { HOME: this.home, PATH: process.env.PATH } });
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (d) => (this.log += d));
    const closed = once(child, "close");
    this.#test.after(() => child.kill("SIGKILL") && closed);
  }

  // Returns the port of the company's proxy.
  async #listen() {
    const [cert, key] = ["pem", "key"].map((end) => fs.readFileSync(this.#path(`vendor.${end}`)));
    const vendors = https.createServer({ cert, key }, async (request, response) => {
      const { method, url, headers } = request;
      const body = await buffer(request);
      this.requests.push({ method, url, headers, body });
      const options = { host: "127.0.0.1", port: PROVIDER_PORT, method, path: url };
      http
        .request({ ...options, headers: { ...headers, host: "localhost" } }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        )
        .end(body);
    });
    vendors.on("upgrade", ({ url, headers }, socket) => {
      this.requests.push({ url, headers });
      const lines = Object.entries({ ...headers, host: "localhost" }).map((h) => h.join(": "));
      const provider = net.connect(PROVIDER_PORT, "127.0.0.1");
      provider.write(`GET ${url} HTTP/1.1\r\n${lines.join("\r\n")}\r\n\r\n`);
      for (const end of [socket, provider]) end.on("error", () => {});
      socket.pipe(provider).pipe(socket);
    });
    const company = http.createServer().on("connect", (request, socket) => {
      this.tunnels.push(request.url);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      vendors.emit("connection", socket);
    });
    await once(company.listen(0, "127.0.0.1"), "listening");
    this.#test.after(() => company.close());
    return company.address().port;
  }
}
