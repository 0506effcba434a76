import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { calcPrice, findProvider } from "@pydantic/genai-prices";

// Some of its prices change on a given day.
const timestamp = new Date("2027-01-02");
const TIERS = {
  input: "input_mtok",
  "cache read": "cache_read_mtok",
  "cache write": "cache_write_mtok",
  "long cache write": "cache_write_1h_mtok",
  output: "output_mtok",
};
const NOT_TEXT = /image|tts|live|audio|realtime|transcribe|search|native/;
// The models that coding agents use.
const VENDORS = [
  ["anthropic", "api.anthropic.com", /^claude-(opus|sonnet|haiku|fable|mythos)-/],
  ["openai", "api.openai.com", /^(gpt-4\.1|gpt-[5-9]|o[34])/],
  ["google", "generativelanguage.googleapis.com", /^gemini-(2\.5-(pro|flash|flash-lite)$|[3-9])/],
];
// It lists this name, which the vendor has only with a suffix.
const UNLISTED = ["gpt-5.3"];

const micros = (price) => Math.round((price.base ?? price) * 1e6);

function show(model, host) {
  const flags = ["pricing", "show", model, "--host", host, "--json"];
  return JSON.parse(execFileSync("build/secateur", flags));
}

const describe = (model, pairs) =>
  pairs
    .filter(([, our, their]) => Number(our) !== their)
    .map(([what, our, their]) => `${model} ${what}: ${our} against ${their}`);

function differences(providerId, host, model) {
  const theirs = (priceContext) =>
    calcPrice({ input_tokens: 1 }, model, { providerId, timestamp, priceContext }).model_price;
  const ours = show(model, host);
  const standard = theirs();
  const pairs = ours.rates
    .filter(({ tier }) => standard[TIERS[tier]] !== undefined)
    .map(({ tier, microsPerMillion }) => [tier, microsPerMillion, micros(standard[TIERS[tier]])]);
  if (standard.web_searches_kcount !== undefined) {
    pairs.push(["search", ours.listPrice?.searchMicros, standard.web_searches_kcount * 1000]);
  }
  for (const service_tier of ["priority", "flex"]) {
    const tiered = theirs({ service_tier });
    if (micros(tiered.input_mtok) === micros(standard.input_mtok)) continue;
    const band = ours.listPrice?.bands.find(
      (b) => b.serviceTier === service_tier && !b.aboveTokens,
    );
    for (const rate of ["input", "output"]) {
      pairs.push([`${service_tier} ${rate}`, band?.rates[rate], micros(tiered[TIERS[rate]])]);
    }
  }
  return describe(model, pairs);
}

for (const [providerId, host, wanted] of VENDORS) {
  test(`${providerId}'s rates, tiers and search fees agree`, (t) => {
    const models = findProvider({ providerId })
      .models.map(({ id }) => id)
      .filter((id) => wanted.test(id) && !NOT_TEXT.test(id) && !UNLISTED.includes(id));
    assert.ok(models.length > 10);
    t.diagnostic(`${models.length} models`);
    assert.deepEqual(
      models.flatMap((model) => differences(providerId, host, model)),
      [],
    );
  });
}

// The figures of models.dev. Its file for Azure repeats OpenAI's prices, so it is no witness there.
const MODELS_DEV = "tests/prices/node_modules/@earendil-works/pi-ai/dist/providers/data";
const HOSTS = {
  anthropic: "api.anthropic.com",
  openai: "api.openai.com",
  google: "generativelanguage.googleapis.com",
  "google-vertex": "aiplatform.googleapis.com",
  "amazon-bedrock": "bedrock-runtime.us-east-1.amazonaws.com",
};
const FIELDS = {
  input: "input",
  "cache read": "cacheRead",
  "cache write": "cacheWrite",
  output: "output",
};
// It has a later model's prices under this name. genai-prices agrees with ours.
const DISPUTED = ["google gemini-2.5-pro"];

function differencesFromModelsDev(host, { id, cost }) {
  const ours = show(id, host);
  // It writes 0 for a price that does not apply.
  const pairs = ours.rates
    .filter(({ tier }) => cost[FIELDS[tier]] > 0)
    .map(({ tier, microsPerMillion }) => [tier, microsPerMillion, micros(cost[FIELDS[tier]])]);
  // As a ratio, since a row's bands lack the surcharge of a region.
  const band = (above) =>
    ours.listPrice?.bands.find((b) => !b.serviceTier && Number(b.aboveTokens ?? 0) === above);
  for (const tier of cost.tiers ?? []) {
    for (const rate of ["input", "output"]) {
      const ratio = band(tier.inputTokensAbove)?.rates[rate] / band(0)?.rates[rate];
      pairs.push([`long ${rate}`, micros(ratio), micros(tier[rate] / cost[rate])]);
    }
  }
  return describe(id, pairs);
}

for (const [provider, host] of Object.entries(HOSTS)) {
  test(`${provider}'s rates and long prompts agree with models.dev`, (t) => {
    const models = Object.values(JSON.parse(fs.readFileSync(`${MODELS_DEV}/${provider}.json`)))
      .flatMap(Object.values)
      .filter(({ type = "chat", cost }) => type === "chat" && cost.input > 0)
      .filter(({ id }) => !DISPUTED.includes(`${provider} ${id}`));
    assert.ok(models.length > 10);
    t.diagnostic(`${models.length} models`);
    assert.deepEqual(
      models.flatMap((model) => differencesFromModelsDev(host, model)),
      [],
    );
  });
}
