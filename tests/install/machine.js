// A user's machine with the stand-in provider. scripts/isolated.sh frees the default ports for it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const BUILD = process.argv[2];
export const PROVIDER = "http://127.0.0.1:7400";

export async function until(condition) {
  const deadline = Date.now() + 60_000;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `never came true: ${condition}`);
    await sleep(20);
  }
}

export const healthy = (url) => until(() => fetch(`${url}/healthz`).then(Boolean, () => false));

function groupIsGone(child) {
  const inGroup = (pid) => {
    try {
      const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
      const [state, , group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return Number(group) === child.pid && state !== "Z";
    } catch {
      return false;
    }
  };
  return !fs.readdirSync("/proc").some(inGroup);
}

export class Machine {
  #children = [];

  /** It ends with `test`, and so does all that was started on it. */
  static async start(test) {
    assert.deepEqual(Object.keys(os.networkInterfaces()), ["lo"], "run this through ctest");
    const machine = new Machine();
    test.after(() => machine.#stop());
    machine.spawn("secateur demo provider --port 7400");
    await healthy(PROVIDER);
    const upstreams = `upstreams:\n  anthropic: ${PROVIDER}\n`;
    machine.write(".local/share/secateur/agent/config.yaml", upstreams);
    return machine;
  }

  home = fs.mkdtempSync(path.join(os.tmpdir(), "secateur-machine-"));
  env = { HOME: this.home, PATH: `${this.home}/bin:${BUILD}:${process.env.PATH}` };

  write(file, contents, mode = 0o600) {
    const full = path.join(this.home, file);
    fs.mkdirSync(path.dirname(full), { recursive: true });
    fs.writeFileSync(full, contents, { mode });
  }

  /** The standard output of a script that must succeed. */
  run(script) {
    const options = { env: this.env, cwd: this.home, encoding: "utf8", stdio: "pipe" };
    return execFileSync("bash", ["-euo", "pipefail", "-c", script], options);
  }

  json(command) {
    return JSON.parse(this.run(`${command} --json`));
  }

  /** A script in a process group of its own. `output` gathers both of its streams. */
  spawn(script) {
    const options = { env: this.env, cwd: this.home, detached: true };
    const child = spawn("bash", ["-ec", script], options);
    child.output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => (child.output += chunk));
    }
    this.#children.push(child);
    return child;
  }

  async #stop() {
    for (const child of this.#children) {
      if (!groupIsGone(child)) process.kill(-child.pid, "SIGKILL");
      await until(() => groupIsGone(child));
    }
    fs.rmSync(this.home, { recursive: true });
  }
}
