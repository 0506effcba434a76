// Runs the `sh` blocks of the walk-throughs as they are printed.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";
import { Machine, PROVIDER, until } from "../install/machine.js";

const REQUEST = fs.realpathSync("tests/data/traffic/claude-code-default/01.json");

// In place of Claude Code: one request that it once sent, in a conversation of its own.
const CLIENT = `#!/bin/sh
url=\${ANTHROPIC_BASE_URL:-$(grep -o 'http[^"]*' ~/.claude/settings.json)}
exec curl -fsS -o /dev/null "$url/v1/messages" --data-binary @${REQUEST} \
  -H "x-claude-code-session-id: $$" -H 'user-agent: claude-cli/2.1.358' -H 'x-api-key: dummy' \
  -H 'anthropic-version: 2023-06-01' -H 'content-type: application/json'
`;

// What a person does without being told: waits until a service has started, or a change arrived.
const PATIENCE = `
await() { for _ in $(seq 600); do "$@" >/dev/null 2>&1 && return; sleep 0.1; done; return 1; }
serves() { curl -fk https://127.0.0.1:$1/healthz || curl -f http://127.0.0.1:$1/healthz; }
settled() { ! secateur agents --only drifted --json | grep -q '"name"'; }
has_hosts() { [ "$(secateur agents --only connected --json | grep -o wantedConfig | wc -l)" = $1 ]; }
`;
const PAUSES = [
  [/^secateur server .*&$/, "await serves 7431"],
  [/^secateur (up|agent) .*&$/, "await serves 7421; await has_hosts 1"],
  [/^secateur lists set/, "await settled"],
];

function blocks(page, language) {
  const text = fs.readFileSync(`docs/${page}`, "utf8");
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map((m) => m[1]);
}

async function follow(machine, commands, pauses) {
  machine.write("bin/claude", CLIENT, 0o700);
  const lines = commands.split("\n").flatMap((line) => {
    const waits = pauses.filter(([pattern]) => pattern.test(line)).map(([, pause]) => pause);
    return [line, ...waits];
  });
  const shell = machine.spawn(
    `${PATIENCE}\ntrap 'echo "failed: $BASH_COMMAND"' ERR\n${lines.join("\n")}`,
  );
  const [code] = await once(shell, "exit");
  assert.equal(code, 0, shell.output);
  return shell.output;
}

async function totalsOf(machine, requests) {
  let totals;
  await until(() => (totals = machine.json("secateur usage").totals).requests === requests);
  return totals;
}

test("one laptop", async (t) => {
  const machine = await Machine.start(t);
  const transcripts = fs.realpathSync("tests/data/transcripts/claude-code");
  machine.run(`mkdir -p .claude/projects && cp -r '${transcripts}' .claude/projects/work`);
  const output = await follow(machine, blocks("laptop.md", "sh").join(""), PAUSES);
  assert.match(output, /#token=/);
  const totals = await totalsOf(machine, 3);
  for (const figure of ["costMicros", "projectedMicros", "avoidedMicros"]) {
    assert.ok(totals[figure] > 0, figure);
  }
  assert.doesNotMatch(machine.run("cat .claude/settings.json 2>&1 || true"), /7420/);
});

test("a fleet", async (t) => {
  const machine = await Machine.start(t);
  machine.write("teams.csv", blocks("fleet.md", "csv")[0]);
  const commands = blocks("fleet.md", "sh")
    .join("")
    .replaceAll("/var/lib/secateur", `${machine.home}/server`)
    .replaceAll("fleet.example.com", "127.0.0.1");
  // The hosts that the page names.
  const others = `for name in alice-mbp build-7; do
      secateur agent --data $name --name $name --join 127.0.0.1:7430 --token-file token \
        --listen 127.0.0.1:0 --api-listen 127.0.0.1:0 &
    done; await has_hosts 3`;
  await follow(machine, `${commands}claude\n`, [...PAUSES, [/^secateur agent .*&$/, others]]);

  machine.env.SECATEUR_CONTEXT = `${machine.home}/server/admin.yaml`;
  assert.ok((await totalsOf(machine, 1)).avoidedMicros > 0);
  const { hosts } = machine.json("secateur agents --hosts team=payments");
  assert.deepEqual(
    hosts.map(({ name }) => name),
    ["build-7"],
  );
});

// The stand-in's reports, under a contract with 15% off.
async function discountedVendor(t) {
  const vendor = http.createServer(async ({ url, headers }, response) => {
    const page = await (await fetch(PROVIDER + url, { headers })).json();
    for (const { cost } of page.data) if (cost) cost.amount = String(cost.amount * 0.85);
    response.end(JSON.stringify(page));
  });
  t.after(() => vendor.close());
  await once(vendor.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${vendor.address().port}`;
}

test("the month's end", async (t) => {
  const machine = await Machine.start(t);
  const [callers, prices] = blocks("month-end.md", "yaml");
  machine.run(`cat >> .local/share/secateur/agent/config.yaml <<END\n${callers}END`);
  machine.write("fleet.yaml", prices.replace("api.anthropic.com", "127.0.0.1"));
  machine.env.ANTHROPIC_ADMIN_KEY = "sk-ant-admin01-dummy";
  const today = new Date().toISOString().slice(0, 10);
  const commands = blocks("month-end.md", "sh")
    .join("")
    .replaceAll("2027-01-31", today)
    .replace(/(--window|--from) 2027-01/g, `$1 ${today.slice(0, 7)}`)
    .replaceAll("reconcile anthropic", `reconcile anthropic --url ${await discountedVendor(t)}`)
    .replace(/# exit code 3.*/g, "&& exit 1 || [ $? = 3 ]");
  const traffic = `secateur up --label team=platform &
    await serves 7421; await has_hosts 1
    curl -fsS -o /dev/null http://127.0.0.1:7420/anthropic/v1/messages --data-binary @${REQUEST} \
      -H 'x-api-key: dummy' -H 'x-team: web'
    booked() { secateur usage --json | grep -q '"requests": *1'; }; await booked\n`;
  const output = await follow(machine, traffic + commands, []);
  for (const expected of [
    /^platform +claude-/m,
    /^web +1 /m,
    /priced differently: times 0\.850/,
    /\+ 127\.0\.0\.1: multiplier 0\.85/,
    /1 of 1 rows by day and model match/,
    /15% under the new contract/,
    /Correction 2 undoes 1/,
  ]) {
    assert.match(output, expected);
  }
  assert.match(machine.run("cat spend.csv"), /^start,label:team,model,requests,/);
  assert.doesNotMatch(output + machine.run("cat anthropic.json"), /sk-ant-admin/);
});
