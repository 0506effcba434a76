// Real servers, each with a home folder and ports of its own.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const BUILD = process.env.SECATEUR_BUILD ?? fileURLToPath(new URL("../../build", import.meta.url));
const ANY_PORT = "127.0.0.1:0";

async function start(program, argumentsFor, ready) {
  const home = mkdtempSync(join(tmpdir(), "secateur-browser-"));
  const env = { HOME: home, TMPDIR: home, PATH: process.env.PATH, TZ: "UTC" };
  const child = spawn(join(BUILD, program), argumentsFor(join(home, "data")), { env });
  const exited = once(child, "exit");
  let output = "";
  const link = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output += chunk;
        if (ready.test(output)) resolve(ready.exec(output)[1]);
      });
    }
    exited.then(() => reject(new Error(`${program} ended: ${output}`)), reject);
  });
  env.SECATEUR_CONTEXT = join(home, "data/admin.yaml");
  const cli = (...words) =>
    execFileSync(join(BUILD, "secateur"), words, { env, encoding: "utf8", stdio: "pipe" });
  return {
    link,
    url: new URL(link).origin,
    cli,
    json: (...words) => JSON.parse(cli(...words, "--json")),
    token: (role, name = role) => cli("tokens", "create", "--role", role, "--name", name).trim(),
    async stop() {
      child.kill();
      await exited;
      rmSync(home, { recursive: true, force: true });
    },
  };
}

const SIGN_IN_LINK = /(http:\S+#token=\S+)\s/;

/** The sample fleet. See fleet/main.cc for `text`. */
export function startSample(hosts, ...text) {
  return start("tests_browser_fleet", (data) => [data, String(hosts), ...text], /^(http:\S+)\n/m);
}

export function startUp() {
  const ports = ["--listen", "--api-listen", "--server-listen", "--http-listen"];
  const flags = ports.flatMap((flag) => [flag, ANY_PORT]);
  return start("secateur", (data) => ["up", "--data", data, ...flags], SIGN_IN_LINK);
}

export function startDemo() {
  return start("secateur", () => ["demo"], SIGN_IN_LINK);
}
