// Real agents, the traffic that goes through them, and the least provider that can answer it.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ANY_PORT, makeHome, run } from "./servers.js";

const MODEL = "claude-sonnet-5";
const TOOLS = ["Bash", "Workflow", "WebSearch", "NotebookEdit", "Monitor"].map((name) => ({
  name,
  description: `What ${name} does, and when to use it. `.repeat(300),
  input_schema: { type: "object", properties: {} },
}));

const LOADER = {
  name: "load_tools",
  description: "Loads tools.",
  input_schema: { type: "object", properties: { names: { type: "array" } } },
};

function blockFor([order, name], isFirstTurn) {
  const call = { type: "tool_use", id: `toolu_${randomUUID()}`, name, input: {} };
  if (order === "load" && isFirstTurn)
    return { ...call, name: LOADER.name, input: { names: [name] } };
  return order === "call" || order === "load" ? call : { type: "text", text: "Done." };
}

/**
 * Speaks Anthropic's Messages, and obeys the prompt: "fail" gets a 500, "call NAME" calls that tool,
 * "load NAME" first loads it, "cached" reads from the cache, and "tier NAME" is served in that tier.
 */
export async function startProvider() {
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const [order, name] = body.messages[0].content.split(" ");
    response.writeHead(order === "fail" ? 500 : 200, { "Content-Type": "application/json" });
    if (order === "fail") return response.end('{"type":"error","error":{"type":"api_error"}}');
    const block = blockFor([order, name], body.messages.length === 1);
    const seen = { ...body, tools: body.tools.filter((tool) => !tool.defer_loading) };
    const answer = {
      id: `msg_${randomUUID()}`,
      type: "message",
      role: "assistant",
      model: body.model,
      content: [block],
      stop_reason: block.type === "tool_use" ? "tool_use" : "end_turn",
      usage: {
        input_tokens: Math.round(JSON.stringify(seen).length / 4),
        output_tokens: 2000,
        ...(order === "cached" && { cache_read_input_tokens: 5000 }),
        ...(order === "tier" && { service_tier: name }),
      },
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

/** Runs `command`, which is one that the dashboard prints, on ports and in a home of its own. `file` goes into the host's file. */
export async function startAgent(command, name, provider, { environment, file } = {}) {
  const home = makeHome();
  const config = home.file("config.yaml", JSON.stringify({ callers: { user: "x-user" }, ...file }));
  const flags = `--config ${config} --name ${name} --listen ${ANY_PORT} --api-listen ${ANY_PORT} --upstream anthropic=${provider.url}`;
  const running = await run(
    "sh",
    ["-c", `exec ${command} ${flags}`],
    { ...home.env, ...environment },
    /proxy on (\S+)[\s\S]*local API on (\S+)\s/,
  );
  const [proxy, api] = running.found;
  home.env.SECATEUR_API = new URL(api).host;
  async function send(messages, model, tools) {
    const response = await fetch(`${proxy}/anthropic/v1/messages`, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        "x-api-key": "dummy",
        "x-user": `user-of-${name}`,
      },
      body: JSON.stringify({ model, max_tokens: 4000, tools, messages }),
    });
    return response.json();
  }
  const opening = (prompt) => [{ role: "user", content: `${prompt} ${randomUUID()}` }];
  return {
    ...home,
    /** Opens a conversation. */
    ask: (prompt = "hello", model = MODEL) => send(opening(prompt), model, TOOLS),
    /** The same with a loader, whose call it answers. */
    async askWithLoader(prompt) {
      const [messages, tools] = [opening(prompt), [LOADER, ...TOOLS]];
      const { content } = await send(messages, MODEL, tools);
      if (content[0].name !== LOADER.name) return;
      const result = { type: "tool_result", tool_use_id: content[0].id, content: "Loaded." };
      messages.push({ role: "assistant", content }, { role: "user", content: [result] });
      await send(messages, MODEL, tools);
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
