// What `cmake --install` installs, and how the program behaves under a service manager.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { BUILD, healthy, Machine, PROVIDER, until } from "./machine.js";

// `./dev test` installs these on Debian; conda-forge does not have them.
const needs = (program) => ({
  skip: spawnSync("sh", ["-c", `command -v ${program}`]).status !== 0 && `there is no ${program}`,
});
const MANDOC = needs("mandoc");
const SYSTEMD = needs("systemd-socket-activate");

async function installed(t) {
  const machine = await Machine.start(t);
  machine.run(`cmake --install '${BUILD}' --prefix .local`);
  machine.env.PATH = `${machine.home}/.local/bin:${process.env.PATH}`;
  return machine;
}

/** Each command as its words, such as "secateur lists set", with its help. */
function helpPages(machine, words = "secateur") {
  const help = machine.run(`${words} --help`);
  const lists = help.split("\n\n").filter((part) => !/^(Usage|Opt|Arg|Example)/.test(part));
  const names = [...lists.join("\n").matchAll(/^ {2}([a-z-]+) {2}/gm)].map((match) => match[1]);
  return [[words, help], ...names.flatMap((name) => helpPages(machine, `${words} ${name}`))];
}

test("every command explains itself, in --help and in the man page", MANDOC, async (t) => {
  const machine = await installed(t);
  assert.match(machine.run("secateur --version"), /^secateur \d+\.\d+\.\d+\n$/);
  const page = ".local/share/man/man1/secateur.1";
  machine.run(`mandoc -T lint -W error ${page}`);
  const manual = machine.run(`mandoc -T ascii -O width=300 ${page}`).replace(/.[\b]/g, "");
  const pages = helpPages(machine);
  assert.ok(pages.length > 40);
  for (const [words, help] of pages.slice(1)) {
    assert.match(help, /^[A-Z].+\n/, words);
    assert.ok(manual.includes(/^Usage: (.*)/m.exec(help)[1]), words);
    assert.doesNotMatch(help, /^ {2}-\S+( \S+)? *$/m, `${words} has a flag without help`);
  }
});

test("a mistyped word gets the nearest one, and a flag's value is not repeated", async (t) => {
  const machine = await Machine.start(t);
  const complaint = (words) => machine.run(`secateur ${words} 2>&1 || test $? = 2`);
  assert.match(complaint("lists sett x"), /Did you mean `set`\? See `secateur lists --help`/);
  assert.match(complaint("agent --tokn=secret"), /no flag `--tokn`\. Did you mean `--token`/);
  assert.equal(machine.run("secateur help lists set"), machine.run("secateur lists set --help"));
});

test("a failure of the system's says what to do", async (t) => {
  const machine = await Machine.start(t);
  const failure = (words) => machine.run(`! secateur ${words} 2>&1`);
  assert.match(failure("prune absent.json"), /absent\.json: .*; check the path/);
  assert.match(failure("agent --listen 127.0.0.1:7400"), /; stop what is listening there/);
});

test("bash completes commands, flags and choices, and leaves files to itself", async (t) => {
  const machine = await installed(t);
  const complete = (line) =>
    machine.run(`
      source .local/share/bash-completion/completions/secateur
      COMP_WORDS=(${line})
      COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
      _secateur
      echo -n "\${COMPREPLY[*]}"`);
  assert.equal(complete("secateur rol"), "rollout");
  assert.equal(complete("secateur lists --context set hi"), "history");
  assert.equal(complete("secateur lists set x --also"), "--also-remove --also-defer --also-keep");
  assert.equal(complete("secateur lists set x --mode ''"), "enforce observe");
  assert.equal(complete("secateur apply -f ''"), "");
  assert.equal(complete("secateur run -- claude --j"), "");
});

test("the log is JSON on request, up to the last error and whatever bytes it quotes", async (t) => {
  const machine = await Machine.start(t);
  const lines = (output) => output.trim().split("\n").map(JSON.parse);
  const server = machine.spawn("exec secateur server --log-format json");
  await until(() => server.output.includes("SECATEUR_CONTEXT"));
  server.kill();
  await once(server, "close");
  const [{ time, level, message }] = lines(server.output);
  assert.deepEqual([Date.parse(time) > 0, level, typeof message], [true, "info", "string"]);

  const failure = machine.run(
    String.raw`! SECATEUR_LOG_FORMAT=json secateur agent --config $'"é\\x\xff\xfe\n' 2>&1`,
  );
  assert.equal(lines(failure).at(-1).level, "error");
  assert.ok(lines(failure).at(-1).message.includes('"é\\x\\xff\\xfe'), failure);
});

/** The status of a request on a connection of its own, or the code of its error. */
function ask(url) {
  return new Promise((resolve) => {
    http
      .get(url, { agent: false }, (answer) => resolve(answer.resume().statusCode))
      .on("error", (error) => resolve(error.code));
  });
}

test(
  "with systemd's sockets, no caller is refused across restarts and crashes",
  SYSTEMD,
  async (t) => {
    const machine = await Machine.start(t);
    // The loop holds the sockets, as systemd does, and starts an agent for each line of its input.
    machine.write(
      "supervise",
      `while read -r; do
       sh -c 'echo "pid $$"; LISTEN_PID=$$ exec secateur agent --upstream local=${PROVIDER}'
       echo ended
     done`,
    );
    const supervisor = machine.spawn(
      "exec systemd-socket-activate -l 127.0.0.1:8420 -l 127.0.0.1:8421 bash supervise",
    );
    const [proxied, api] = [
      "http://127.0.0.1:8420/local/healthz",
      "http://127.0.0.1:8421/v1/state",
    ];
    const startNext = () => supervisor.stdin.write("\n");
    const stop = async (signal) => {
      const pid = [...supervisor.output.matchAll(/^pid (\d+)/gm)].at(-1)[1];
      supervisor.output = "";
      process.kill(Number(pid), signal);
      await until(() => supervisor.output.includes("ended\n"));
    };
    startNext();
    await healthy("http://127.0.0.1:8421");

    for (const signal of ["SIGTERM", "SIGKILL"]) {
      await stop(signal);
      const waiting = [ask(proxied), ask(api)];
      assert.equal(await ask("http://127.0.0.1:7420"), "ECONNREFUSED");
      startNext();
      assert.deepEqual(await Promise.all(waiting), [200, 200], signal);
    }

    const answers = [];
    let restarting = true;
    const callers = [1, 2, 3].map(async () => {
      while (restarting && answers.length < 20_000) answers.push(await ask(proxied));
    });
    for (let round = 0; round < 5; ++round) {
      await stop("SIGTERM");
      const before = answers.length;
      startNext();
      await until(() => answers.length > before + 10 && supervisor.output.includes("pid "));
    }
    restarting = false;
    await Promise.all(callers);
    assert.deepEqual([...new Set(answers)], [200]);
  },
);

test("an inherited API socket off loopback serves only metrics", SYSTEMD, async (t) => {
  const machine = await Machine.start(t);
  machine.spawn("exec systemd-socket-activate -l 127.0.0.1:8420 -l 0.0.0.0:8421 secateur agent");
  await healthy("http://127.0.0.1:8421");
  assert.equal(await ask("http://127.0.0.1:8421/metrics"), 200);
  assert.equal(await ask("http://127.0.0.1:8421/v1/state"), 404);
});
