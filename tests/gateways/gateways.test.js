import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
import { ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI } from "@langchain/openai";
import { generateText } from "ai";
import { healthy, Machine, PROVIDER, until } from "../install/machine.js";

const LITELLM = process.argv[3];
const PORTKEY = path.resolve(
  "tests/gateways/node_modules/@portkey-ai/gateway/build/start-server.js",
);
const AGENT = "http://127.0.0.1:7420";
const GATEWAY = "http://127.0.0.1:8787";
const MODEL = "claude-haiku-4-5";

// `route` gives the headers with which a gateway sends a request on to `base`.
const GATEWAYS = {
  Portkey: {
    // It fails every stream with a later @hono/node-server than package.json pins.
    start: (machine) => machine.spawn(`node ${PORTKEY} --port=8787 --headless`),
    route: (base) => ({
      "x-portkey-provider": "anthropic",
      "x-portkey-custom-host": `${base}/v1`,
      "x-portkey-forward-headers": "x-team,x-user",
    }),
  },
  LiteLLM: {
    skip: !LITELLM && "there is no micromamba to install it with",
    start(machine, base) {
      const litellm_params = { model: `anthropic/${MODEL}`, api_base: base, api_key: "dummy" };
      const config = {
        model_list: [{ model_name: MODEL, litellm_params }],
        general_settings: { forward_client_headers_to_llm_api: true },
      };
      machine.write("litellm.yaml", JSON.stringify(config));
      // It imports a library for sign-on that conda-forge's package does not bring. Nothing here
      // signs on, so empty classes serve.
      const classes = "from pydantic import BaseModel as OpenID\nDiscoveryDocument = dict\n";
      machine.write("python/fastapi_sso/sso/base.py", classes);
      machine.write("python/fastapi_sso/sso/microsoft.py", "MicrosoftSSO = object\n");
      const flags = "--config litellm.yaml --host 127.0.0.1 --port 8787";
      machine.spawn(`PYTHONPATH=python LITELLM_LOCAL_MODEL_COST_MAP=True ${LITELLM} ${flags}`);
    },
    route: () => ({}),
  },
};

async function startAgent(t) {
  const machine = await Machine.start(t);
  machine.write(
    ".local/share/secateur/agent/config.yaml",
    `upstreams: {anthropic: "${PROVIDER}", openai: "${PROVIDER}", gateway: "${GATEWAY}"}
callers: {team: x-team, user: {header: x-user, hash: true}}`,
  );
  machine.spawn("secateur agent");
  await healthy("http://127.0.0.1:7421");
  return machine;
}

async function usageBy(machine, group, requests) {
  let usage;
  const ask = () => machine.json(`secateur usage --group ${group}`);
  await until(() => (usage = ask()).totals.requests === requests);
  return usage;
}

// The prompt is long enough to be cached, so the first request writes and the others read.
async function chat(base, headers, stream) {
  const text = "You are a coding agent. ".repeat(1000);
  const system = [{ type: "text", text, cache_control: { type: "ephemeral" } }];
  const response = await fetch(`${base}/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: "Bearer dummy", ...headers },
    body: JSON.stringify({
      model: MODEL,
      max_tokens: 50,
      ...(stream && { stream, stream_options: { include_usage: true } }),
      messages: [
        { role: "system", content: system },
        { role: "user", content: "Hello." },
      ],
    }),
  });
  assert.equal(response.status, 200, await response.text());
}

for (const [name, { skip, start, route }] of Object.entries(GATEWAYS)) {
  for (const [side, client, next] of [
    ["behind", GATEWAY, `${AGENT}/anthropic`],
    ["in front of", `${AGENT}/gateway`, PROVIDER],
  ]) {
    test(`${side} ${name}, each team's spend adds up to the bill`, { skip }, async (t) => {
      const machine = await startAgent(t);
      start(machine, next);
      await healthy(GATEWAY);
      const headers = route(next);
      await chat(client, { ...headers, "x-team": "web", "x-user": "ada@example.com" }, false);
      await chat(client, { ...headers, "x-team": "web", "x-user": "bob@example.com" }, true);
      await chat(client, { ...headers, "x-team": "ml" }, false);

      const usage = await usageBy(machine, "caller:team,caller:user", 3);
      const teams = usage.groups.map(({ groupValues }) => groupValues[0]);
      assert.deepEqual(teams.sort(), ["ml", "web", "web"]);
      assert.doesNotMatch(JSON.stringify(usage), /example\.com/);
      const bill = await (await fetch(`${PROVIDER}/standin/bill`)).json();
      assert.ok(usage.totals.cacheReadTokens > 0);
      assert.ok(
        Math.abs(usage.totals.costMicros - bill.nanos / 1000) <= 1,
        JSON.stringify([usage.totals, bill]),
      );
    });
  }
}

test("the AI SDK and LangChain are clients of their own", async (t) => {
  const machine = await startAgent(t);
  const anthropic = createAnthropic({ baseURL: `${AGENT}/anthropic/v1`, apiKey: "dummy" });
  await generateText({ model: anthropic(MODEL), prompt: "Hello." });
  const configuration = { baseURL: `${AGENT}/openai/v1` };
  await new ChatOpenAI({ model: "gpt-4.1", apiKey: "dummy", configuration }).invoke("Hello.");
  const { groups } = await usageBy(machine, "client", 2);
  assert.deepEqual(groups.map(({ group }) => group).sort(), ["ai-sdk", "langchain"]);
});

// Once this fails, LangChain has a mark of its own there, and can be a client of its own.
test("LangChain on Claude sends no header that Anthropic's SDK alone does not", async (t) => {
  await Machine.start(t);
  const sent = [];
  const spy = (url, request) => {
    sent.push([url, Object.fromEntries(request.headers)]);
    return fetch(url, request);
  };
  const options = { baseURL: PROVIDER, apiKey: "dummy", fetch: spy };
  const langchain = { model: MODEL, maxTokens: 50, apiKey: "dummy", clientOptions: options };
  await new ChatAnthropic(langchain).invoke("Hello.");
  await new Anthropic({ ...options, dangerouslyAllowBrowser: true }).messages.create({
    model: MODEL,
    max_tokens: 50,
    messages: [{ role: "user", content: "Hello." }],
  });
  assert.deepEqual(sent[0], sent[1]);
});
