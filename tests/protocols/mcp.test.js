import assert from "node:assert/strict";
import test from "node:test";
import * as current from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { Network, PROXY } from "./network.js";

const info = { name: "test", version: "1" };
const url = new URL(`${PROXY}/mcp`);
const clients = {
  "2025-11-25": () => [new Client(info), new StreamableHTTPClientTransport(url)],
  "2026-07-28": () => [
    new current.Client(info, { versionNegotiation: { mode: "auto" } }),
    new current.StreamableHTTPClientTransport(url),
  ],
};

for (const [version, make] of Object.entries(clients)) {
  test(`the MCP SDK's client of ${version} lists and calls load_tools`, async (t) => {
    await Network.start(t);
    const [client, transport] = make();
    const errors = [];
    client.onerror = (error) => errors.push(error);
    await client.connect(transport);
    assert.equal(transport.protocolVersion, version);
    assert.equal(client.getServerVersion().name, "secateur");

    const { tools } = await client.listTools();
    assert.deepEqual(
      tools.map((tool) => [tool.name, tool.annotations.readOnlyHint, tool.inputSchema.required]),
      [["load_tools", true, ["names"]]],
    );
    const result = await client.callTool({ name: "load_tools", arguments: { names: ["A"] } });
    assert.equal(result.isError, false);
    assert.match(result.content[0].text, /loaded/);
    assert.deepEqual(errors, []);
    await client.close();
  });
}
