import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { getEncoding } from "js-tiktoken";
import { listening } from "./listening.js";

const o200k = getEncoding("o200k_base");
const program = (name) => resolve("tests/tools/node_modules/.bin", name);

function audit(args, input) {
  const options = { input, maxBuffer: 1 << 28, stdio: "pipe" };
  const report = JSON.parse(
    execFileSync("build/secateur", ["tools", "audit", "--json", ...args], options),
  );
  return Object.fromEntries(report.tools.map((tool) => [tool.name, tool.tokens]));
}

function expected(tools) {
  return Object.fromEntries(
    tools.map(({ name, description, ...rest }) => {
      const input_schema = rest.input_schema ?? rest.inputSchema ?? rest.parameters;
      return [
        name,
        o200k.encode(JSON.stringify({ name, description, input_schema }), [], []).length,
      ];
    }),
  );
}

const published = "../shared/mcp";
test("counts equal js-tiktoken's on published tool lists", {
  skip: !existsSync(published),
}, (t) => {
  for (const name of readdirSync(published)) {
    const list = JSON.parse(readFileSync(`${published}/${name}`, "utf8"));
    const tools = list.tools ?? list;
    assert.deepEqual(audit([`${published}/${name}`]), expected(tools));
    t.diagnostic(`${name}: ${tools.length} tools`);
  }
});

test("counts equal js-tiktoken's on seeded odd text", () => {
  let state = 1;
  const random = (below) => (state = (state * 48271) % 2147483647) % below;
  const pieces = [
    ..."aZ9 \n\t\"\\/'{}é日я😀\u0301\u00a0\u0001",
    "\ud83d",
    "'LL",
    "HTTPServer",
    "<|endoftext|>",
  ];
  const text = () =>
    Array.from({ length: random(200) }, () => pieces[random(pieces.length)]).join("");
  const tools = Array.from({ length: 1000 }, (_, index) => ({
    name: `tool_${index}`,
    description: text(),
    inputSchema: { title: text(), maximum: random(1000) / 8 },
  }));
  assert.deepEqual(audit(["-"], JSON.stringify(tools, null, 2)), expected(tools));
});

test("a server on standard input lists what the MCP SDK's client sees", async () => {
  const [command, args] = [program("mcp-server-filesystem"), [homedir()]];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }));
  const { tools } = await client.listTools();
  await client.close();
  const counted = audit(["--mcp", `'${command}' '${args[0]}'`]);
  assert.ok(tools.length > 10);
  assert.deepEqual(Object.keys(counted).sort(), tools.map((tool) => tool.name).sort());
});

test("a server counts the same over HTTP as on standard input", async (t) => {
  const command = program("mcp-server-everything");
  const server = spawn(command, ["streamableHttp"], {
    env: { ...process.env, PORT: "3001" },
    stdio: "ignore",
  });
  t.after(() => server.kill());
  const url = "http://127.0.0.1:3001/mcp";
  await listening(url);
  const counted = audit(["--mcp-url", url]);
  assert.ok(counted.echo > 20);
  assert.deepEqual(counted, audit(["--mcp", `'${command}' stdio`]));
  t.diagnostic(`${Object.keys(counted).length} tools`);
});

test("a server counts the same over the older HTTP+SSE", async (t) => {
  const command = program("mcp-server-everything");
  const server = spawn(command, ["sse"], {
    env: { ...process.env, PORT: "3003" },
    stdio: "ignore",
  });
  t.after(() => server.kill());
  await listening("http://127.0.0.1:3003/");
  const url = "http://127.0.0.1:3003/sse";
  const counted = audit(["--mcp", `'${command}' stdio`]);
  assert.deepEqual(audit(["--mcp-url", url]), counted);
  writeFileSync(`${homedir()}/.mcp.json`, JSON.stringify({ older: { type: "sse", url } }));
  assert.deepEqual(audit([`${homedir()}/.mcp.json`]), counted);
});

test("a client's settings bring in servers of both kinds", async (t) => {
  const notion = program("notion-mcp-server");
  const flags = ["--transport", "http", "--port", "3002", "--auth-token", "dummy"];
  const server = spawn(notion, flags, { stdio: "ignore" });
  t.after(() => server.kill());
  const url = "http://127.0.0.1:3002/mcp";
  await listening(url);
  assert.throws(() => audit(["--mcp-url", url]), /--header/);

  const files = { command: program("mcp-server-filesystem"), args: ["$HOME"] };
  const mcpServers = { files, notion: { url, headers: { Authorization: "Bearer dummy" } } };
  writeFileSync(`${homedir()}/mcp.json`, JSON.stringify({ mcpServers }));
  const counted = audit([`${homedir()}/mcp.json`]);
  assert.deepEqual(counted, audit(["--mcp", notion, "--mcp", `'${files.command}' ~`]));
  assert.ok(counted["API-post-search"] > 100 && counted.read_text_file > 100);
  t.diagnostic(`${Object.keys(counted).length} tools`);
});
