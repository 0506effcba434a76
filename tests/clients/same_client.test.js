// A client that talks to its vendor must do just the same through the agent.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { newcomers } from "./clients.js";
import { ANSWER, Host, NOTE } from "./host.js";
import { MOCK_ROOT, startCompanyProxy } from "./vendor.js";

const ID =
  /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\b[\da-f]{32,}\b|\b(ses|msg|resp)_[\w-]+|cch=\w+/g;
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z?|\b1\d{9}(\d{3}|\.\d+)?\b/g;
// These describe one hop, or follow from the body. Claude Code compresses nothing for a proxy.
const HOP_HEADERS =
  /^(connection|content-(length|encoding)|transfer-encoding|sec-websocket-(key|extensions))$/;

function withoutIdsAndTimes({ method, host, url, headers, body }) {
  const kept = Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name));
  // Codex writes this one map in a random order.
  const ordered = (key, value) =>
    key === "client_metadata" ? Object.entries(value).sort() : value;
  const text = JSON.stringify([method, host, url, kept.toSorted(), JSON.parse(body)], ordered, 1);
  return text.replace(ID, "ID").replace(TIME, "TIME");
}

function assertSameLines(actual, expected, way) {
  const only = (a, b) => a.split("\n").filter((line) => !b.split("\n").includes(line));
  assert.deepEqual({ [way]: only(actual, expected) }, { [way]: only(expected, actual) });
  assert.ok(actual === expected, `${way}: the same lines, but in another number or order`);
}

// Each starts the client from a new home.
const ways = {
  direct: (host, command) => host.spawn(command),
  run: (host, command) => host.run(command),
  async connect(host, command) {
    await host.spawn(["secateur", "connect", host.client.connectsAs]);
    return host.inShell(command);
  },
};

async function meteredRequests(host) {
  const { clients } = await host.api("/v1/state");
  return clients.reduce((sum, client) => sum + Number(client.requests), 0);
}

for (const client of Object.values(newcomers)) {
  test(`${client.name} sends its vendor the same directly, by run and by connect`, async (t) => {
    const host = await Host.start(t, client, { upstream: null });
    const seen = {};
    for (const [way, start] of Object.entries(ways)) {
      host.renewHome();
      const before = await meteredRequests(host);
      await host.script([{ text: ANSWER }]);
      assert.match(await start(host, client.start("Hello.")), new RegExp(ANSWER));
      assert.equal((await meteredRequests(host)) > before, way !== "direct", `${way} is metered`);
      seen[way] = {
        calls: host.vendor.modelCalls.map(withoutIdsAndTimes).toSorted(),
        targets: new Set(
          host.vendor.requests.map((r) => `${r.method} ${r.host}${r.url.split("?")[0]}`),
        ),
      };
      // Claude Code warms a connection with this, unless it has a proxy.
      seen[way].targets.delete("HEAD api.anthropic.com/api/hello");
      host.vendor.requests = [];
    }
    assert.ok(seen.direct.calls.length > 0);
    for (const way of ["run", "connect"]) {
      assertSameLines(seen[way].calls.join("\n"), seen.direct.calls.join("\n"), way);
      assert.deepEqual({ [way]: seen[way].targets }, { [way]: seen.direct.targets });
    }
    const { findings } = JSON.parse(
      await host.inShell(["sh", "-c", "secateur doctor --json; true"]),
    );
    const problems = findings.filter(({ level }) => level === "problem").map(({ code }) => code);
    assert.deepEqual(problems, ["empty_list"]);
    t.diagnostic([...seen.direct.targets].join(", "));
  });
}

const { claude, olderClaude, gemini } = newcomers;
const bash = (command) => ({ calls: [{ tool: "Bash", arguments: { command } }] });
const withBash = (prompt) => [...claude.start(prompt), "--allowedTools", "Bash"];

for (const client of [claude, olderClaude]) {
  test(`${client.name} obeys a policy that denies Bash`, async (t) => {
    const host = await Host.start(t, client, { upstream: null });
    await host.script([bash("touch ran"), { text: ANSWER }]);
    const hasRun = async (start) => {
      host.renewHome();
      await start(host, withBash("Go."));
      return fs.existsSync(path.join(host.project, "ran"));
    };
    assert.ok(await hasRun(ways.run), "with no policy the command runs");
    const settings = { permissions: { deny: ["Bash"] } };
    host.vendor.pages["/api/claude_code/settings"] = { uuid: "1", checksum: "sha256:1", settings };
    const inScript = (_, command) => host.run(["sh", "-c", '"$@"', "sh", ...command]);
    for (const start of [ways.run, ways.connect, inScript]) {
      assert.ok(!(await hasRun(start)), start.name);
    }
  });
}

for (const client of [claude, newcomers.codex, gemini, newcomers.opencode]) {
  test(`${client.name} sends no key to a vendor whose upstream is overridden`, async (t) => {
    const host = await Host.start(t, client, { upstream: "https://gateway.example" });
    await host.script([{ text: ANSWER }]);
    for (const start of [ways.run, ways.connect]) {
      host.renewHome();
      assert.match(await start(host, client.start("Hello.")), new RegExp(ANSWER));
    }
    const withKey = host.vendor.requests.filter((r) => JSON.stringify(r).includes("dummy-key"));
    const astray = withKey.filter((r) => r.host !== "gateway.example");
    assert.ok(withKey.length >= 2);
    assert.deepEqual(
      astray.map((r) => r.host + r.url),
      [],
    );
  });

  test(`${client.name} is pruned, and nothing goes round a company's proxy`, async (t) => {
    const host = await Host.start(t, client, { upstream: null });
    host.env.HTTPS_PROXY = await startCompanyProxy(t);
    await host.script([{ calls: [client.call(host.notes)] }, { text: ANSWER }]);
    await host.setList(client.first);
    assert.match(await ways.connect(host, client.start("Read my notes.")), new RegExp(ANSWER));
    assert.match(await host.standIn("last"), new RegExp(NOTE));
    for (const turn of await host.turns()) assert.ok(!turn.tools.includes(client.first[0]));
    assert.ok((await host.json("usage")).totals.avoidedMicros > 0);
    assert.deepEqual(
      host.vendor.requests.filter((r) => !r.proxied).map((r) => r.url),
      [],
    );
  });
}

test("a connected Claude Code still takes the gateway that a later shell sets", async (t) => {
  const host = await Host.start(t, claude, { upstream: null });
  await host.spawn(["secateur", "connect", "claude"]);
  await host.spawn(claude.start("Hello."), { ANTHROPIC_BASE_URL: "https://gateway.example" });
  assert.deepEqual([...new Set(host.vendor.modelCalls.map((r) => r.host))], ["gateway.example"]);
});

test("git, curl and Python that Claude Code starts reach the vendor and another host", async (t) => {
  const host = await Host.start(t, claude, { upstream: null });
  Object.assign(host.vendor.pages, {
    "/curl": {},
    "/python": {},
    "/git/info/refs": "",
    "/git/HEAD": "",
  });
  const fetchAll = `for h in api.anthropic.com other.example; do curl -fsS https://$h/curl &&
    python3 -c "import urllib.request as r; r.urlopen('https://$h/python')" &&
    git ls-remote https://$h/git || exit; done; echo "$HTTPS_PROXY" > reached`;
  await host.script([bash("sh ../fetch.sh"), { text: ANSWER }]);
  for (const start of [ways.run, ways.connect]) {
    host.renewHome();
    host.write("fetch.sh", fetchAll);
    await start(host, withBash("Fetch."));
    const reached = path.join(host.project, "reached");
    assert.ok(fs.existsSync(reached), (await host.standIn("last")).match(/tool_result.{400}/)?.[0]);
    assert.match(fs.readFileSync(reached, "utf8"), /127\.0\.0\.1:7420/);
  }
});

test("Claude Code on Bedrock with AWS credentials is metered, and its signature kept", async (t) => {
  const variables = {
    CLAUDE_CODE_USE_BEDROCK: "1",
    ANTHROPIC_MODEL: "anthropic.claude-opus-5",
    AWS_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID: "dummy-id",
    AWS_SECRET_ACCESS_KEY: "dummy-key",
    AWS_EC2_METADATA_DISABLED: "true",
  };
  const host = await Host.start(t, { ...claude, variables }, { upstream: null });
  await host.setList(claude.first);
  await host.run(claude.start("Hello."));
  const { headers, body } = host.vendor.modelCalls.findLast((r) => r.body.includes('"tools":[{'));
  assert.match(headers.authorization, /^AWS4-HMAC-SHA256 Credential=dummy-id/);
  assert.match(body, /"name":"Workflow"/);
  assert.ok((await host.json("usage")).totals.costMicros > 0);
});

const claims = { "https://api.openai.com/auth": { chatgpt_plan_type: "pro" }, exp: 4e9 };
const token = `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.dummy`;
const tokens = { id_token: token, access_token: token, refresh_token: "dummy", account_id: "1" };
const onChatGpt = [
  {
    ...newcomers.codex,
    files: { ".codex/auth.json": { auth_mode: "chatgpt", tokens, last_refresh: new Date() } },
  },
  {
    ...newcomers.opencode,
    variables: { NODE_EXTRA_CA_CERTS: MOCK_ROOT },
    files: {
      ".local/share/opencode/auth.json": {
        openai: { type: "oauth", access: token, refresh: "dummy", expires: 4e12 },
      },
    },
    start: (prompt) => ["opencode", "run", prompt],
  },
];

for (const client of onChatGpt) {
  test(`${client.name} on a ChatGPT login goes through the agent`, async (t) => {
    const host = await Host.start(t, client, { upstream: null });
    const account = {
      id: "1",
      workspace_backend_origin: "NO_CONSTRAINT",
      account_routing_override: "NO_CONSTRAINT",
    };
    host.vendor.pages["/backend-api/wham/accounts/check"] = { accounts: [account] };
    await host.script([{ text: ANSWER }]);
    assert.match(await host.run(client.start("Hello.")), new RegExp(ANSWER));
    assert.deepEqual([...new Set(host.vendor.modelCalls.map((r) => r.host))], ["chatgpt.com"]);
    assert.ok((await meteredRequests(host)) > 0);
  });
}

test("run works with no agent, and a CI job's agent is a web proxy too", async (t) => {
  const host = await Host.start(t, gemini, { upstream: null });
  await host.script([{ text: ANSWER }]);
  await host.setList(gemini.first);
  const joining = (await host.spawn(["secateur", "tokens", "create"])).trim();
  const job = ["secateur", "run", "--join", "127.0.0.1:7430", "--token", joining, "--"];
  assert.match(await host.spawn([...job, ...gemini.start("Hello.")]), new RegExp(ANSWER));
  await host.stopAgent();
  assert.match(await host.run(gemini.start("Hello again.")), new RegExp(ANSWER));
  const turns = await host.turns();
  assert.equal(turns.length, 2);
  for (const turn of turns) assert.ok(!turn.tools.includes(gemini.first[0]));
  await host.spawn(["flock", path.join(host.home, ".local/share/secateur/run.lock"), "true"]);
});
