// Real servers, each with a home folder and ports of its own.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const BUILD = process.env.SECATEUR_BUILD ?? fileURLToPath(new URL("../../build", import.meta.url));
export const PROGRAM = join(BUILD, "secateur");
export const ANY_PORT = "127.0.0.1:0";

/** A user's empty home. `file` writes into it, and returns the path. */
export function makeHome() {
  const path = mkdtempSync(join(tmpdir(), "secateur-browser-"));
  const env = { HOME: path, TMPDIR: path, PATH: `${BUILD}:${process.env.PATH}`, TZ: "UTC" };
  const cli = (...words) => execFileSync(PROGRAM, words, { env, encoding: "utf8", stdio: "pipe" });
  return {
    path,
    env,
    cli,
    json: (...words) => JSON.parse(cli(...words, "--json")),
    file(name, text) {
      writeFileSync(join(path, name), text);
      return join(path, name);
    },
    remove: () => rmSync(path, { recursive: true, force: true }),
  };
}

/** Starts a program and waits until its output matches `ready`, whose groups are in `found`. */
export async function run(program, words, env, ready) {
  const child = spawn(program, words, { env });
  const exited = once(child, "close");
  let output = "";
  const found = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output += chunk;
        if (ready.test(output)) resolve(ready.exec(output).slice(1));
      });
    }
    exited.then(() => reject(new Error(`${program} ended: ${output}`)), reject);
  });
  return {
    found,
    signal: (name) => child.kill(name),
    ended: () => exited.then(([code]) => ({ code, output })),
    stop() {
      child.kill("SIGCONT");
      child.kill();
      return exited;
    },
  };
}

async function start(program, argumentsFor, ready) {
  const home = makeHome();
  const words = argumentsFor(join(home.path, "data"), home);
  const running = await run(join(BUILD, program), words, home.env, ready).catch((error) => {
    home.remove();
    throw error;
  });
  home.env.SECATEUR_CONTEXT = join(home.path, "data/admin.yaml");
  const [link] = running.found;
  const url = new URL(link).origin;
  return {
    ...home,
    link,
    url,
    signal: running.signal,
    token: (role, name = role, ...flags) =>
      home.cli("tokens", "create", "--role", role, "--name", name, ...flags).trim(),
    /** The status and the JSON of a POST. */
    async post(path, body, token = "") {
      const headers = { Authorization: `Bearer ${token}` };
      const response = await fetch(url + path, {
        method: "POST",
        headers,
        body: JSON.stringify(body),
      });
      return { status: response.status, ...(await response.json()) };
    },
    async stop() {
      await running.stop();
      home.remove();
    },
  };
}

const SIGN_IN_LINK = /(http:\S+#token=\S+)\s/;

/** The sample fleet. See fleet/main.cc for `text`. */
export function startSample(hosts, ...text) {
  return start("tests_browser_fleet", (data) => [data, String(hosts), ...text], /^(http:\S+)\n/m);
}

/** An empty server. `flagsFor` is given its home. */
export function startServer(flagsFor = () => []) {
  const words = (data, home) => {
    const flags = flagsFor(home);
    const ports = ["--listen", "--http-listen"].filter((flag) => !flags.includes(flag));
    return ["server", "--data", data, ...ports.flatMap((flag) => [flag, ANY_PORT]), ...flags];
  };
  return start("secateur", words, /HTTP on (https?:[^\s"]+)[\s\S]*SECATEUR_CONTEXT/);
}

export function startUp() {
  const ports = ["--listen", "--api-listen", "--server-listen", "--http-listen"];
  const flags = ports.flatMap((flag) => [flag, ANY_PORT]);
  return start("secateur", (data) => ["up", "--data", data, ...flags], SIGN_IN_LINK);
}

export function startDemo() {
  return start("secateur", () => ["demo"], SIGN_IN_LINK);
}
