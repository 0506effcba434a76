import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { healthy, Machine, PROVIDER, until } from "../install/machine.js";

const RELAY = "http://127.0.0.1:7401";
const DAY = 86_400_000;
// The longest range that the APIs take.
const END = new Date((Math.floor(Date.now() / DAY) + 1) * DAY);
const START = new Date(END - 31 * DAY);
const instant = (time) => time.toISOString().replace(".000", "");

// Each `read` fetches both reports, and returns their output tokens and their cost in micros.
const VENDORS = {
  anthropic: {
    keyVariable: "ANTHROPIC_ADMIN_KEY",
    key: "sk-ant-admin01-dummy",
    path: "/v1/messages",
    models: ["opus-5", "opus-5-5", "opus-5-6", "sonnet-5", "sonnet-5-5", "haiku-4-5"].map(
      (model) => `claude-${model}`,
    ),
    async read() {
      const { analytics } = new Anthropic({ baseURL: RELAY, apiKey: this.key }).beta.organization;
      const query = {
        starting_at: instant(START),
        ending_at: instant(END),
        time_bucket_width: "1d",
        limit: 1000,
      };
      const sums = { output: 0, micros: 0 };
      for await (const { usage } of analytics.usage.list({ ...query, group_by: ["model"] })) {
        sums.output += usage.output_tokens;
      }
      const group_by = ["model", "cost_type"];
      for await (const { cost } of analytics.cost.list({ ...query, group_by })) {
        sums.micros += cost.amount * 1e4;
      }
      return sums;
    },
  },
  openai: {
    keyVariable: "OPENAI_ADMIN_KEY",
    key: "sk-admin-dummy",
    path: "/v1/chat/completions",
    models: ["gpt-5.5", "gpt-6.1-sol"],
    async read() {
      const { usage } = new OpenAI({ baseURL: `${RELAY}/v1`, adminAPIKey: this.key }).admin
        .organization;
      const range = { start_time: START / 1000, end_time: END / 1000 };
      // This SDK leaves the paging to its caller.
      async function* results(report, by) {
        let page;
        do {
          const query = { ...range, bucket_width: "1d", limit: 31, group_by: [by], page };
          const answer = await usage[report](query);
          yield* answer.data.flatMap((bucket) => bucket.results);
          page = answer.has_more && answer.next_page;
        } while (page);
      }
      const sums = { output: 0, micros: 0 };
      for await (const one of results("completions", "model")) sums.output += one.output_tokens;
      for await (const one of results("costs", "line_item")) sums.micros += one.amount.value * 1e6;
      return sums;
    },
  },
};

const EMPTY_PAGE = { status: 200, body: { data: [], has_more: false, next_page: null } };
const soon = { "retry-after-ms": "1" };

// The first answers that a reader gets, and how long it must wait after the first of them.
const TROUBLES = {
  ...Object.fromEntries(
    [400, 401, 403, 404, 408, 409, 422, 429, 500, 529].map((status) => [
      `${status} once`,
      { answers: [{ status, headers: soon }] },
    ]),
  ),
  "503 for good": { answers: Array(9).fill({ status: 503, headers: soon }) },
  "a lost connection": { answers: [{}], waitMs: 370 },
  "told to retry": { answers: [{ status: 400, headers: { ...soon, "x-should-retry": "true" } }] },
  "told not to": { answers: [{ status: 500, headers: { "x-should-retry": "false" } }] },
  "told nonsense": { answers: [{ status: 500, headers: { ...soon, "x-should-retry": "maybe" } }] },
  "told to retry a success": {
    answers: [{ ...EMPTY_PAGE, headers: { "x-should-retry": "true" } }],
  },
  "a wait in seconds": { answers: [{ status: 429, headers: { "retry-after": "1" } }], waitMs: 990 },
  "a wait until a date": {
    get answers() {
      const date = new Date(Date.now() + 3000).toUTCString();
      return [{ status: 429, headers: { "retry-after": date } }];
    },
    waitMs: 700,
  },
  "a negative wait": { answers: [{ status: 429, headers: { "retry-after": "-5" } }], waitMs: 370 },
  "a cursor on the last page": {
    answers: [{ status: 200, body: { ...EMPTY_PAGE.body, next_page: "page_+/=0" } }],
  },
  "an empty page before more": {
    answers: [{ status: 200, body: { data: [], has_more: true, next_page: "page_+/=0" } }],
  },
  "more, but no cursor": { answers: [{ status: 200, body: { data: [], has_more: true } }] },
};

/** Passes requests to the stand-in once `answers` are used up. Returns what `read` sent and got. */
async function throughRelay(answers, read) {
  const left = [...answers];
  const requests = [];
  const times = [];
  const relay = http.createServer(async ({ url, headers }, response) => {
    const { pathname, searchParams } = new URL(url, RELAY);
    const kept = ["authorization", "x-api-key", "anthropic-version", "anthropic-beta"];
    const sent = Object.fromEntries(Object.entries(headers).filter(([h]) => kept.includes(h)));
    requests.push({ pathname, query: [...searchParams].sort(), headers: sent });
    times.push(performance.now());
    const planned = left.shift();
    if (planned && !planned.status) return response.destroy();
    const real = planned ? undefined : await fetch(PROVIDER + url, { headers: sent });
    const body = real ? await real.json() : (planned.body ?? { error: { message: "Planned." } });
    const fields = { "content-type": "application/json", connection: "close", ...planned?.headers };
    response.writeHead((planned ?? real).status, fields).end(JSON.stringify(body));
  });
  await once(relay.listen(new URL(RELAY).port, "127.0.0.1"), "listening");
  const result = await read().catch((error) => ({ error }));
  await once(relay.close(), "close");
  return { requests, result, waitMs: times[1] - times[0] };
}

async function reconcile(machine, name) {
  const day = (time) => time.toISOString().slice(0, 10);
  const child = machine.spawn(
    `${VENDORS[name].keyVariable}=${VENDORS[name].key} secateur reconcile ${name} --url ${RELAY} \
      --from ${day(START)} --to ${day(new Date(END - DAY))} --json`,
  );
  const [code] = await once(child, "close");
  if (code !== 0 && code !== 3) throw new Error(child.output);
  return JSON.parse(child.output);
}

async function machineWithTraffic(t, name) {
  const machine = await Machine.start(t);
  machine.spawn(`secateur agent --upstream ${name}=${PROVIDER}`);
  await healthy("http://127.0.0.1:7421");
  const { path, models } = VENDORS[name];
  for (const model of models) {
    const messages = [{ role: "user", content: "Hello. ".repeat(2000) }];
    const body = JSON.stringify({ model, max_tokens: 50, messages });
    await (await fetch(`http://127.0.0.1:7420/${name}${path}`, { method: "POST", body })).text();
  }
  await until(() => machine.json("secateur usage").totals.requests === models.length);
  return machine;
}

for (const [name, vendor] of Object.entries(VENDORS)) {
  test(`${name}: reconcile asks what the SDK asks, page by page, and reads the same`, async (t) => {
    const machine = await machineWithTraffic(t, name);
    const sdk = await throughRelay([], () => vendor.read());
    const ours = await throughRelay([], () => reconcile(machine, name));
    assert.ifError(sdk.result.error ?? ours.result.error);
    assert.ok(sdk.requests.length >= 4, "each report has several pages");
    assert.deepEqual(ours.requests, sdk.requests);
    const { totals } = machine.json("secateur usage");
    assert.equal(sdk.result.output, totals.outputTokens);
    assert.ok(
      Math.abs(ours.result.totals.vendorMicros - sdk.result.micros) <= vendor.models.length,
    );
    assert.ok(ours.result.matches);
  });

  test(`${name}: reconcile meets trouble as the SDK does`, async (t) => {
    const machine = await machineWithTraffic(t, name);
    for (const [trouble, plan] of Object.entries(TROUBLES)) {
      await t.test(trouble, async () => {
        const sdk = await throughRelay(plan.answers, () => vendor.read());
        const ours = await throughRelay(plan.answers, () => reconcile(machine, name));
        // Where the SDK gives up on Anthropic's analytics, reconcile tries the older reports.
        const fallsBack =
          name === "anthropic" && [400, 403, 404].includes(sdk.result.error?.status);
        const compared = fallsBack ? ours.requests.slice(0, sdk.requests.length) : ours.requests;
        assert.deepEqual(compared, sdk.requests);
        assert.equal("error" in ours.result, "error" in sdk.result && !fallsBack);
        if (fallsBack) assert.ok(ours.result.matches);
        if (plan.waitMs) assert.ok(Math.min(ours.waitMs, sdk.waitMs) >= plan.waitMs);
      });
    }
  });
}
