// An MCP server on standard input and output, with tools that do nothing.
import { createInterface } from "node:readline";

const tools = ["find", "send_all", "tidy"].map((name) => ({
  name,
  description: `Does ${name}. ${"It takes no argument. ".repeat(20)}`,
  annotations: { readOnlyHint: true },
  inputSchema: { type: "object", properties: {} },
}));

const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name }) => ({ content: [{ type: "text", text: `Done: ${name}` }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = results[method]
    ? { result: results[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
