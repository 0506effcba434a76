// One user's machine: a fresh home, the stand-in provider, and `secateur up` on its default ports.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Vendor } from "./vendor.js";

export const here = path.dirname(fileURLToPath(import.meta.url));
export const ANSWER = "All is in order.";
export const NOTE = "The gate code is marigold.";
export const PROVIDER = "http://127.0.0.1:7400";
const API = "http://127.0.0.1:7421";

assert.deepEqual(Object.keys(os.networkInterfaces()), ["lo"], "run this with ./dev test clients");

export const platform = `linux-${process.arch}`;
const programs = {
  claude: `node_modules/@anthropic-ai/claude-code-${platform}/claude`,
  codex: "node_modules/@openai/codex/bin/codex.js",
  gemini: "node_modules/@google/gemini-cli/bundle/gemini.js",
  node: process.execPath,
  opencode: `node_modules/opencode-${platform}/bin/opencode`,
  secateur: "../../build/secateur",
};

export async function until(condition, patience = 180_000) {
  const deadline = Date.now() + patience;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `never came true: ${condition}`);
    await sleep(50);
  }
}

const untilHealthy = (url) => until(() => fetch(`${url}/healthz`).then(Boolean, () => false));

export class Host {
  #children = [];
  #agent;

  // With the client's variables and files. `upstream` takes the place of every built-in one; with
  // null they stay the vendors' hosts, which `vendor` serves.
  static async start(test, client, { upstream = PROVIDER } = {}) {
    const host = new Host(client);
    test.after(() => host.#stop());
    host.vendor = await Vendor.start(test, PROVIDER);
    host.spawn(["secateur", "demo", "provider", "--port", "7400"]);
    await untilHealthy(PROVIDER);
    const names = upstream ? ["anthropic", "openai", "chatgpt", "gemini"] : [];
    await host.startAgent(["up", ...names.flatMap((u) => ["--upstream", `${u}=${upstream}`])]);
    return host;
  }

  constructor(client) {
    this.client = client;
    this.home = fs.mkdtempSync(path.join(os.tmpdir(), "secateur-clients-"));
    this.project = path.join(this.home, "project");
    const bin = path.join(this.home, "bin");
    fs.mkdirSync(bin);
    for (const [name, file] of Object.entries({ ...programs, ...client.programs })) {
      fs.symlinkSync(path.resolve(here, file), path.join(bin, name));
    }
    this.env = { HOME: this.home, PATH: `${bin}:/usr/bin:/bin`, ...client.variables };
    this.renewHome();
  }

  // Leaves the programs, and the running agent's and server's data.
  renewHome() {
    const keepOnly = (folder, kept) => {
      const full = path.join(this.home, folder);
      for (const name of fs.existsSync(full) ? fs.readdirSync(full) : []) {
        if (!kept.test(name)) fs.rmSync(path.join(full, name), { recursive: true, maxRetries: 5 });
      }
    };
    keepOnly(".", /^(bin|\.local)$/);
    keepOnly(".local", /^share$/);
    keepOnly(".local/share", /^secateur$/);
    keepOnly(".local/share/secateur", /^(?!connected|launchers|clients)/);
    this.notes = this.write("project/notes.txt", `${NOTE}\n`);
    for (const [file, text] of Object.entries(this.client.files ?? {})) this.write(file, text);
  }

  // As a service is started: with none of the user's variables.
  async startAgent(words) {
    this.spawn(["env", "-i", `HOME=${this.home}`, `${this.home}/bin/secateur`, ...words]);
    this.#agent = this.#children.at(-1);
    await untilHealthy(API);
  }

  async stopAgent() {
    this.#agent.child.kill();
    await this.#agent.ended;
  }

  write(file, contents) {
    const full = path.join(this.home, file);
    fs.mkdirSync(path.dirname(full), { recursive: true });
    fs.writeFileSync(full, typeof contents === "string" ? contents : JSON.stringify(contents));
    return full;
  }

  // Resolves to the standard output, and rejects unless the exit code is 0.
  spawn([command, ...words], variables = {}) {
    const child = spawn(command, words, {
      cwd: this.project,
      env: { ...this.env, ...variables },
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    let [out, err] = ["", ""];
    child.stdout.on("data", (data) => (out += data));
    child.stderr.on("data", (data) => (err += data));
    const done = once(child, "close").then(([code]) => {
      assert.equal(code, 0, `${command} ${words.join(" ")}\n${out}${err}`);
      return out;
    });
    const ended = done.catch(() => {});
    this.#children.push({ child, ended });
    return done;
  }

  // The same, in a new terminal.
  inShell(command) {
    return this.spawn(["sh", "-c", '[ ! -f ~/.profile ] || . ~/.profile; "$@"', "sh", ...command]);
  }

  // The same, through `secateur run`.
  run(command) {
    return this.spawn(["secateur", "run", "--", ...command]);
  }

  async json(...words) {
    return JSON.parse(await this.spawn(["secateur", ...words, "--json"]));
  }

  async api(target) {
    return (await fetch(API + target)).json();
  }

  async standIn(name, method = "GET", body = undefined) {
    const response = await fetch(`${PROVIDER}/standin/${name}`, { method, body });
    const text = await response.text();
    assert.ok(response.ok, text);
    return text;
  }

  script(answers) {
    return this.standIn("script", "PUT", JSON.stringify(answers));
  }

  // The requests that offered tools; clients send others for titles and the like.
  async turns() {
    return JSON.parse(await this.standIn("log")).filter((entry) => entry.tools.length > 0);
  }

  async setList(tools) {
    await this.spawn(["secateur", "lists", "set", "default", "--remove", tools.join(",")]);
    const wanted = tools.toSorted().join();
    const isWanted = (list) => list.remove.toSorted().join() === wanted;
    await until(async () => (await this.api("/v1/state")).lists.some(isWanted));
  }

  async #stop() {
    for (const { child, ended } of this.#children.toReversed()) {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
      await ended;
    }
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}
