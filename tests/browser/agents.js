// Real agents, the traffic that goes through them, and the least provider that can answer it.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ANY_PORT, makeHome, run } from "./servers.js";

const TOOLS = ["Bash", "Workflow", "WebSearch", "NotebookEdit", "Monitor"].map((name) => ({
  name,
  description: `What ${name} does, and when to use it. `.repeat(300),
  input_schema: { type: "object", properties: {} },
}));

/** Speaks Anthropic's Messages. The prompt "fail" gets a 500, and "call NAME" calls that tool. */
export async function startProvider() {
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const [order, name] = body.messages[0].content.split(" ");
    response.writeHead(order === "fail" ? 500 : 200, { "Content-Type": "application/json" });
    if (order === "fail") return response.end('{"type":"error","error":{"type":"api_error"}}');
    const call = { type: "tool_use", id: `toolu_${randomUUID()}`, name, input: {} };
    const answer = {
      id: `msg_${randomUUID()}`,
      type: "message",
      role: "assistant",
      model: body.model,
      content: [order === "call" ? call : { type: "text", text: "Done." }],
      stop_reason: order === "call" ? "tool_use" : "end_turn",
      usage: { input_tokens: Math.round(JSON.stringify(body).length / 4), output_tokens: 2000 },
    };
    response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** Runs `command`, which is one that the dashboard prints, on ports and in a home of its own. */
export async function startAgent(command, name, provider, environment = {}) {
  const home = makeHome();
  const config = home.file("config.yaml", "callers: { user: x-user }");
  const flags = `--config ${config} --name ${name} --listen ${ANY_PORT} --api-listen ${ANY_PORT} --upstream anthropic=${provider.url}`;
  const running = await run(
    "sh",
    ["-c", `exec ${command} ${flags}`],
    { ...home.env, ...environment },
    /proxy on (\S+)[\s\S]*local API on (\S+)\s/,
  );
  const [proxy, api] = running.found;
  home.env.SECATEUR_API = new URL(api).host;
  return {
    ...home,
    /** Opens a conversation. */
    async ask(prompt = "hello", model = "claude-sonnet-5") {
      const messages = [{ role: "user", content: `${prompt} ${randomUUID()}` }];
      const response = await fetch(`${proxy}/anthropic/v1/messages`, {
        method: "POST",
        headers: {
          "Content-Type": "application/json",
          "x-api-key": "dummy",
          "x-user": `user-of-${name}`,
        },
        body: JSON.stringify({ model, max_tokens: 4000, tools: TOOLS, messages }),
      });
      await response.arrayBuffer();
    },
    flush: () => fetch(`${api}/v1/flush`, { method: "POST" }).then((response) => response.text()),
    async stop() {
      await running.stop();
      home.remove();
    },
  };
}

/** Keeps the ledger moving. Returns the function that stops it. */
export function startTraffic(agents) {
  let isOn = true;
  const flowing = agents.map(async (agent) => {
    while (isOn) {
      await agent.ask();
      await agent.flush();
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  });
  return () => {
    isOn = false;
    return Promise.all(flowing);
  };
}
