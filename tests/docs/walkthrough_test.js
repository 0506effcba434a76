// Runs the commands of the four guides as they are printed.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";
import { healthy, Machine, PROVIDER, until } from "../install/machine.js";
import { blocks, follow } from "./guide.js";

const HOST_FILE = ".local/share/secateur/agent/config.yaml";

test("one laptop", async (t) => {
  const machine = await Machine.start(t);
  // The stand-in is in the place of the vendor's own host, which needs no leave to defer.
  machine.write(HOST_FILE, `upstreams:\n  anthropic: { url: "${PROVIDER}", defer: true }\n`);
  const transcripts = fs.realpathSync("tests/data/transcripts/claude-code");
  machine.run(`mkdir -p .claude/projects && cp -r '${transcripts}' .claude/projects/work`);
  const output = await follow(machine, "laptop.md", {
    after: [[/^secateur run/, "await booked 20"]],
  });
  assert.match(output, /#token=/);
  assert.ok(machine.json("secateur usage").totals.netMicros > 0);
  assert.doesNotMatch(machine.run("cat .claude/settings.json 2>&1 || true"), /7420/);

  const page = fs.readFileSync("docs/laptop.md", "utf8");
  for (const column of output.match(/^FROM .*/m)[0].split(/ {2,}/)) {
    assert.match(page, new RegExp(`^\\|[^|]*\`${column}\``, "m"), `${column} is not explained`);
  }
});

test("a fleet", async (t) => {
  const machine = await Machine.start(t);
  machine.write("teams.csv", blocks("fleet.md", "csv")[0].body);
  const namedHosts = `for name in alice-mbp build-7; do
      secateur agent --data $name --name $name --join 127.0.0.1:7430 --token-file token \
        --listen 127.0.0.1:0 --api-listen 127.0.0.1:0 &
    done; await has_hosts 3`;
  await follow(machine, "fleet.md", {
    adapt: (command) =>
      command
        .replace("/var/lib/secateur", `${machine.home}/server`)
        .replace("fleet.example.com", "127.0.0.1"),
    after: [
      [/^secateur agent /, namedHosts],
      [/^secateur lists set/, "claude; await booked 20"],
    ],
  });

  machine.env.SECATEUR_CONTEXT = `${machine.home}/server/admin.yaml`;
  assert.ok(machine.json("secateur usage").totals.netMicros > 0);
  const { hosts } = machine.json("secateur agents --hosts team=payments");
  assert.deepEqual(
    hosts.map(({ name }) => name),
    ["build-7"],
  );
});

// The answers of a model that passes `verify`: it loads the deferred tool, and then calls it.
const LOADS_WHEN_ASKED = [
  { calls: [{ tool: "load_tools", arguments: { names: ["garden_log"] } }] },
  { calls: [{ tool: "garden_log" }] },
];
const setScript = (answers) =>
  `curl -fsS -X PUT ${PROVIDER}/standin/script -d '${JSON.stringify(answers)}'`;

test("a pool in front of a gateway", async (t) => {
  const machine = await Machine.start(t);
  const hostFile = blocks("pool.md", "yaml")[0].body;
  machine.write("pool.yaml", hostFile.replace("https://llm.example.com", PROVIDER));
  machine.run(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
    -subj /CN=pool -addext subjectAltName=IP:127.0.0.1 -out pool.pem -keyout pool.key`);
  machine.env.NODE_EXTRA_CA_CERTS = `${machine.home}/pool.pem`;
  machine.env.SECATEUR_CONTEXT = `${machine.home}/server/admin.yaml`;
  machine.env.ANTHROPIC_API_KEY = "dummy";
  await follow(machine, "pool.md", {
    before: `secateur server --data server & await serves 7431
      ${setScript(LOADS_WHEN_ASKED)}`,
    adapt: (command) =>
      command
        .replace("https://llm.example.com", PROVIDER)
        .replace(/(fleet|pool)\.example\.com/, "127.0.0.1"),
    after: [
      [/^kill/, `wait $!; ${setScript([])}`],
      [/^claude$/, "await booked 20"],
    ],
  });

  const { groups } = machine.json("secateur usage --group caller:team,lever");
  assert.ok(JSON.stringify(groups).includes("defer"), JSON.stringify(groups));
  assert.ok(machine.json("secateur usage").totals.netMicros > 0);
  const listTools = `curl -fsS --cacert pool.pem https://127.0.0.1:7420/mcp \
    -H 'content-type: application/json' -d '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'`;
  assert.match(machine.run(listTools), /load_tools/);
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
  const prices = blocks("month-end.md", "yaml")[0].body;
  machine.write("fleet.yaml", prices.replace("api.anthropic.com", "127.0.0.1"));
  machine.env.ANTHROPIC_ADMIN_KEY = "sk-ant-admin01-dummy";
  const vendor = await discountedVendor(t);
  const output = await follow(machine, "month-end.md", {
    before: `secateur up --label team=platform & await serves 7421; await has_hosts 1
      secateur lists set default --remove Workflow,ScheduleWakeup; await settled
      secateur run -- claude; await booked 20`,
    adapt: (command) =>
      command
        .replace("2027-01", new Date().toISOString().slice(0, 7))
        .replace("reconcile anthropic", `reconcile anthropic --url ${vendor}`),
  });
  assert.match(output, /15% under the new contract/);
  assert.match(output, /Correction 2 undoes 1/);
  assert.match(machine.run("cat spend.csv"), /^start,label:team,model,requests,/);
  assert.doesNotMatch(output + machine.run("cat anthropic.json"), /sk-ant-admin/);
});

test("the other pages' example files are accepted", async (t) => {
  const machine = await Machine.start(t);
  const examples = (...pages) => pages.flatMap((page) => blocks(page, "yaml"));
  machine.spawn("secateur up --label ring=canary --label os=linux");
  await healthy("http://127.0.0.1:7421");
  await healthy("http://127.0.0.1:7431");
  await until(() => machine.json("secateur agents --hosts ring=canary").hosts.length === 1);
  const accepts = async (body) => {
    machine.write(HOST_FILE, body);
    const state = await fetch("http://127.0.0.1:7421/v1/reload", { method: "POST" });
    return (await state.json()).configError === "";
  };
  assert.ok(!(await accepts("remve: [Workflow]\n")));
  for (const { body } of examples("host-file.md", "caching.md", "pricing.md")) {
    assert.ok(await accepts(body), body);
  }
  const future = `${new Date().getFullYear() + 1}-`;
  for (const { body } of examples("lists.md", "rollouts.md", "pricing.md")) {
    machine.write("fleet.yaml", body.replace("2027-", future));
    machine.run("secateur diff -f fleet.yaml || [ $? = 3 ]");
  }
});
