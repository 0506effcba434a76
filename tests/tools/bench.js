import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { listening } from "./listening.js";

const home = homedir();
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
let state = 1;
const random = (below) => (state = (state * 48271) % 2147483647) % below;
const recorded = () =>
  JSON.parse(readFileSync("tests/data/traffic/claude-code-mcp-nosearch/02.json", "utf8"));
const sources = execFileSync("sh", ["-c", "cat docs/*.md agent/*/*.cc server/*/*.cc"], {
  encoding: "utf8",
  maxBuffer: 1 << 28,
});
const excerpt = (length) => sources.substr(random(sources.length - length), length);

// The median of some runs, after one that warms the page cache.
function measure(runs, command) {
  const samples = Array.from({ length: runs + 1 }, () => {
    const start = performance.now();
    const run = spawnSync("time", ["-f", "%U %S %M", ...command], {
      encoding: "utf8",
      maxBuffer: 1 << 28,
    });
    assert.equal(run.status, 0, run.stderr);
    const [user, system, kilobytes] = run.stderr.trim().split("\n").at(-1).split(" ").map(Number);
    return {
      seconds: (performance.now() - start) / 1000,
      cpu: user + system,
      megabytes: kilobytes / 1000,
      out: run.stdout,
    };
  }).slice(1);
  const of = (key) => median(samples.map((sample) => sample[key]));
  return {
    seconds: of("seconds"),
    cpu: of("cpu"),
    megabytes: of("megabytes"),
    out: samples[0].out,
  };
}

// Sessions that open as a recorded one does, and go on with calls and results made of real text.
function writeTranscripts(wanted) {
  const folder = "tests/data/transcripts/claude-code";
  const rows = readFileSync(`${folder}/65857d57-f8cb-4c12-b95b-85af9c6d10d7.jsonl`, "utf8")
    .trim()
    .split("\n");
  const first = rows.findIndex((row) => JSON.parse(row).type === "assistant");
  const call = JSON.parse(rows[first]);
  const tools = ["Read", "Bash", "Edit", "Grep", "Write", "Agent"];
  let [bytes, calls] = [0, 0];
  for (let session = 0; bytes < wanted; session++) {
    const lines = rows.slice(0, first);
    for (let turns = 20 + random(400); turns > 0; turns--) {
      const id = `toolu_${++calls}`;
      const common = {
        ...call,
        sessionId: `s${session}`,
        timestamp: new Date(Date.now() - random(20) * 864e5),
      };
      const use = {
        type: "tool_use",
        id,
        name: tools[random(tools.length)],
        input: { text: excerpt(50 + random(1000)) },
      };
      const result = excerpt(Math.round(100 * 1.06 ** random(100)));
      lines.push(
        JSON.stringify({
          ...common,
          requestId: `req_${calls}`,
          message: { ...call.message, id: `msg_${calls}`, content: [use] },
        }),
        JSON.stringify({
          ...common,
          type: "user",
          message: {
            role: "user",
            content: [{ type: "tool_result", tool_use_id: id, content: result }],
          },
          toolUseResult: { stdout: result },
        }),
      );
    }
    const text = Buffer.from(`${lines.join("\n")}\n`);
    mkdirSync(`${home}/.claude/projects/p${session % 20}`, { recursive: true });
    writeFileSync(`${home}/.claude/projects/p${session % 20}/s${session}.jsonl`, text);
    bytes += text.length;
  }
  execFileSync("sync");
  return { bytes, calls };
}

function scan() {
  const { bytes, calls } = writeTranscripts(2e9);
  const ours = measure(5, ["build/secateur", "tools", "scan", "--json"]);
  assert.equal(
    Object.values(JSON.parse(ours.out).calls).reduce((a, b) => a + b),
    calls,
  );
  // The native program itself: its npm wrapper would add the start of Node.
  const ccusage = "tests/tools/node_modules/@ccusage/ccusage-linux-x64/bin/ccusage";
  chmodSync(ccusage, 0o755);
  const peer = measure(3, [ccusage, "claude", "daily", "--offline", "--json"]);
  assert.ok(JSON.parse(peer.out).totals.outputTokens > 0);
  console.log(`scan: ${(bytes / 1e9).toFixed(2)} GB with ${calls} calls`);
  for (const [name, { seconds, cpu, megabytes }] of Object.entries({
    secateur: ours,
    ccusage: peer,
  })) {
    console.log(
      `  ${name}: ${seconds.toFixed(2)} s, ${cpu.toFixed(2)} CPU s, ${(bytes / 1e9 / cpu).toFixed(2)} GB/s a core, ${megabytes.toFixed(0)} MB`,
    );
  }
  console.log(
    `  ${(peer.seconds / ours.seconds).toFixed(1)}x as fast, ${(peer.cpu / ours.cpu).toFixed(1)}x less CPU`,
  );
}

// Recorded schemas with descriptions of real text. One in `every` has something for both rewrites.
function manyTools(count, every = 1) {
  const { tools } = recorded();
  return Array.from({ length: count }, (_, index) => {
    const { name, description, input_schema } = tools[index % tools.length];
    const properties = {
      ...input_schema.properties,
      id: { type: "string", pattern: "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{12}$" },
      order: {
        anyOf: ["asc", "desc", `by_${index}`].map((value) => ({ const: value, type: "string" })),
      },
    };
    return {
      name: `${name}_${index}`,
      description: excerpt(description.length),
      input_schema: index % every === 0 ? { ...input_schema, properties } : input_schema,
    };
  });
}

function audit() {
  for (const count of [1000, 10000]) {
    const text = JSON.stringify(manyTools(count));
    writeFileSync(`${home}/tools.json`, text);
    const { seconds, megabytes } = measure(5, [
      "build/secateur",
      "tools",
      "audit",
      `${home}/tools.json`,
    ]);
    console.log(
      `audit: ${count} tools, ${(text.length / 1e6).toFixed(1)} MB: ${seconds.toFixed(3)} s, ${megabytes.toFixed(0)} MB`,
    );
  }
}

function startAgent(name, port, more) {
  const config = `${home}/${name}.yaml`;
  const plugin = `{name: tool-prune, config: {remove: ["Workflow*"]${more}}}`;
  writeFileSync(config, `pipeline: {outbound: {plugins: [inference-parser, ${plugin}]}}`);
  const flags = {
    data: `${home}/${name}`,
    config,
    listen: `127.0.0.1:${port}`,
    "api-listen": `127.0.0.1:${port + 1}`,
    upstream: "anthropic=http://127.0.0.1:7000",
  };
  const words = Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, value]);
  const child = spawn("build/secateur", ["agent", ...words], { stdio: "ignore" });
  return { child, port, micros: [] };
}

function cpuMicros(pid) {
  const nanos = (task) => parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + nanos(task), 0) / 1000;
}

// Two new agents that differ only in `compact` take the same requests in turn. Returns the CPU a
// request of each, and the bytes that each sent.
async function comparePair(pair, bodies) {
  const agents = [
    startAgent(`plain-${pair}`, 7010, ""),
    startAgent(`compact-${pair}`, 7012, ', compact: {enums: ["*"], patterns: ["*"]}'),
  ];
  for (const { port } of agents) await listening(`http://127.0.0.1:${port + 1}/healthz`);
  for (let round = 0; round <= 11; round++) {
    for (const agent of round % 2 ? agents : agents.toReversed()) {
      const before = cpuMicros(agent.child.pid);
      for (const body of bodies) {
        const url = `http://127.0.0.1:${agent.port}/anthropic/v1/messages`;
        agent.bytes = (await (await fetch(url, { method: "POST", body })).json()).received;
      }
      if (round > 0) agent.micros.push((cpuMicros(agent.child.pid) - before) / bodies.length);
    }
  }
  await Promise.all(agents.map(({ child }) => child.kill() && once(child, "exit")));
  return agents.map(({ micros, bytes }) => ({ micros: median(micros), bytes }));
}

// One process differs from the next by several percent, so it takes many pairs.
async function compareCompaction(every) {
  const sink = createServer((request, response) => {
    const received = Number(request.headers["content-length"]);
    const answer = { content: [], usage: { input_tokens: 9, output_tokens: 1 }, received };
    request.resume().on("end", () => response.end(JSON.stringify(answer)));
  }).listen(7000, "127.0.0.1");
  const request = { ...recorded(), stream: false, tools: manyTools(110, every) };
  const bodies = Array.from({ length: 40 }, () =>
    Buffer.from(
      JSON.stringify({ ...request, messages: [{ role: "user", content: excerpt(20000) }] }),
    ),
  );
  const pairs = [];
  while (pairs.length < 25) pairs.push(await comparePair(`${every}-${pairs.length}`, bodies));
  await once(sink.close(), "close");

  const [plain, compacting] = [0, 1].map((side) => ({
    micros: median(pairs.map((pair) => pair[side].micros)).toFixed(0),
    bytes: pairs[0][side].bytes,
  }));
  assert.ok(compacting.bytes < plain.bytes);
  const added = pairs.map(([a, b]) => 100 * (b.micros / a.micros - 1));
  const [middle, least, most] = [median(added), Math.min(...added), Math.max(...added)];
  console.log(
    `compact, 1 tool in ${every}: ${plain.micros} us of CPU a warm request without (${plain.bytes} bytes sent), ` +
      `${compacting.micros} us with (${compacting.bytes}): ${middle.toFixed(1)}% more ` +
      `(${least.toFixed(1)} to ${most.toFixed(1)} over ${pairs.length} pairs)`,
  );
}

async function compact() {
  for (const every of [4, 1]) await compareCompaction(every);
}

const parts = { scan, audit, compact };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts))
  await parts[name]();
