// Answers that are easy to misprice, through a real agent with default settings.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { healthy, Machine, until } from "../install/machine.js";

const messages = (model, usage, more) => ({
  path: "/v1/messages",
  answer: { type: "message", model, content: [], stop_reason: "end_turn", usage, ...more },
});
const responses = (model, usage, more) => ({
  path: "/v1/responses",
  answer: { object: "response", model, status: "completed", output: [], usage, ...more },
});
const chat = (model, usage) => ({ path: "/v1/chat/completions", answer: { model, usage } });
const gemini = (model, usageMetadata, candidate) => ({
  path: `/v1beta/models/${model}:generateContent`,
  answer: { modelVersion: model, candidates: [{ ...candidate }], usageMetadata },
});
const bedrock = (id, model) => ({ ...messages(model, TOKENS), path: `/model/${id}/invoke` });
const search = (type) => ({ type: "web_search_call", id: type, action: { type } });
const refusal = (category) =>
  messages(
    "claude-opus-5",
    { input_tokens: 10_000, output_tokens: 0 },
    { stop_reason: "refusal", stop_details: { type: "refusal", category } },
  );

const TOKENS = { input_tokens: 10_000, output_tokens: 1000 };
const GEMINI_TOKENS = { promptTokenCount: 100_000, candidatesTokenCount: 1000 };
const BEDROCK = "bedrock-runtime.eu-west-1.amazonaws.com";

// The exchange, its right cost in micros, and its host if that matters.
const CASES = {
  "a gateway's spelling": [messages("anthropic/claude-haiku-4.5", TOKENS), 15_000],
  "a search, but not the opening of a page": [
    responses("gpt-5.5", TOKENS, { output: [search("search"), search("open_page")] }),
    90_000,
  ],
  "GPT-6 at priority": [responses("gpt-6.1-sol", TOKENS, { service_tier: "priority" }), 60_000],
  "GPT-6 at flex": [responses("gpt-6.1-sol", TOKENS, { service_tier: "flex" }), 15_000],
  "Gemini at flex": [gemini("gemini-3.6-flash", { ...GEMINI_TOKENS, serviceTier: "flex" }), 78_750],
  "Gemini's searches": [
    gemini("gemini-3.6-flash", GEMINI_TOKENS, {
      groundingMetadata: { webSearchQueries: ["one", "two"] },
    }),
    157_500 + 28_000,
  ],
  "a total above prompt plus completion": [
    chat("gemini-3.6-flash", { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 2000 }),
    1500 + 7500,
  ],
  "LiteLLM's one-hour write": [
    chat("claude-opus-5", {
      prompt_tokens: 10_000,
      completion_tokens: 0,
      cache_creation_input_tokens: 10_000,
      prompt_tokens_details: {
        cache_creation_tokens: 10_000,
        cache_creation_token_details: { ephemeral_1h_input_tokens: 10_000 },
      },
    }),
    100_000,
  ],
  "Opus 5.6 in fast mode": [messages("claude-opus-5-6", { ...TOKENS, speed: "fast" }), 120_000],
  "Vertex in several regions": [
    {
      ...messages("claude-opus-5", TOKENS),
      path: "/v1/projects/p/locations/us/publishers/anthropic/models/claude-opus-5:rawPredict",
    },
    82_500,
    "aiplatform.us.rep.googleapis.com",
  ],
  "Gemini in a region": [
    gemini("gemini-3.6-flash", GEMINI_TOKENS),
    173_250,
    "europe-west4-aiplatform.googleapis.com",
  ],
  "GPT-6 in the EU": [responses("gpt-6.1-sol", TOKENS), 33_000, "eu.api.openai.com"],
  "a bare Bedrock id": [bedrock("anthropic.claude-opus-5", "claude-opus-5"), 82_500, BEDROCK],
  "Bedrock in India": [bedrock("in.anthropic.claude-opus-5", "claude-opus-5"), 82_500, BEDROCK],
  "Bedrock anywhere": [bedrock("global.anthropic.claude-opus-5", "claude-opus-5"), 75_000, BEDROCK],
  "a free refusal": [refusal("cyber"), 0],
  "a billed refusal": [refusal("bio"), 50_000],
};

test("each is booked at its right price", async (t) => {
  // It is the agent's web proxy too, so that it can answer for any host.
  let answer;
  const vendor = http.createServer((_, response) => response.end(JSON.stringify(answer)));
  await once(vendor.listen(7401, "127.0.0.1"), "listening");
  t.after(() => vendor.close().closeAllConnections());
  const cases = Object.entries(CASES);
  const upstreams = cases.map(
    ([, [, , host = "127.0.0.1:7401"]], index) => `--upstream u${index}=http://${host}`,
  );
  const machine = await Machine.start(t);
  machine.spawn(`HTTP_PROXY=http://127.0.0.1:7401 secateur agent ${upstreams.join(" ")}`);
  await healthy("http://127.0.0.1:7421");

  let before = 0;
  for (const [index, [name, [exchange, micros]]] of cases.entries()) {
    await t.test(name, async () => {
      answer = exchange.answer;
      const body = JSON.stringify({ model: answer.model, messages: [] });
      const url = `http://127.0.0.1:7420/u${index}${exchange.path}`;
      assert.deepEqual(await (await fetch(url, { method: "POST", body })).json(), answer);
      let totals;
      await until(() => (totals = machine.json("secateur usage").totals).requests === index + 1);
      const cost = totals.costMicros - before;
      before = totals.costMicros;
      assert.equal(cost, micros);
      assert.equal(totals.pricedRequests, index + 1);
    });
  }
});
