import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { clients } from "./clients.js";
import { Host, here, NOTE, until } from "./host.js";

const ANSWER = "All is in order.";
const named = (name) => clients.find((client) => client.name === name);
const offers = (turn, entry) => turn.tools.some((tool) => tool.startsWith(entry.replace("*", "")));

async function setUp(t, client) {
  const host = await Host.start(t, client.variables);
  for (const [file, contents] of Object.entries(client.files ?? {})) host.write(file, contents);
  return host;
}

function assertEdit(turn, removed, kept) {
  for (const entry of removed) assert.ok(!offers(turn, entry), `${entry} in ${turn.tools}`);
  for (const entry of kept) assert.ok(offers(turn, entry), `no ${entry} in ${turn.tools}`);
}

async function assertLedgerEqualsBill(host) {
  const bill = JSON.parse(await host.standIn("bill"));
  let totals;
  await until(async () => ({ totals } = await host.json("usage")).totals.requests >= bill.requests);
  const models = JSON.parse(await host.standIn("log")).map((entry) => entry.model);
  assert.equal(bill.unpricedRequests, 0, `the stand-in lacks rates for one of ${models}`);
  assert.equal(totals.costMicros, Math.round(bill.nanos / 1000));
  assert.ok(totals.avoidedMicros > 0);
}

for (const client of clients) {
  test(`${client.name} finishes a conversation while the list changes`, async (t) => {
    const host = await setUp(t, client);
    const calls = [client.call(host.notes)];
    const ending = { text: ANSWER };
    await host.script([{ calls }, { calls, hold: true }, ending, { calls }, ending]);
    await host.setList(client.first);

    const through = (command) => ["secateur", "run", "--", ...command];
    const running = host.spawn(through(client.start("What do my notes say?")));
    let ended = false;
    const end = () => (ended = true);
    running.then(end, end);
    await until(
      async () => ended || (await host.turns()).some((turn) => turn.assistantTurns === 1),
    );
    await host.setList(client.second);
    await host.standIn("release", "POST");
    assert.match(await running, new RegExp(ANSWER));
    assert.match(await host.standIn("last"), new RegExp(NOTE), "the tool must really have run");

    // The rest goes by the client's own settings, where it has any.
    if (client.connectsAs) await host.spawn(["secateur", "connect", client.connectsAs]);
    const plainly = client.connectsAs ? (command) => command : through;
    assert.match(await host.spawn(plainly(client.resume("Read them again."))), new RegExp(ANSWER));

    const turns = await host.turns();
    assert.deepEqual(
      turns.map((turn) => [turn.assistantTurns, turn.status, turn.staleThinkingBlocks, turn.error]),
      [0, 1, 2, 3, 4].map((index) => [index, 200, 0, ""]),
    );
    for (const turn of turns) assertEdit(turn, client.first, client.second);
    for (const turn of turns.slice(1, 3)) assert.ok(turn.tokens.cacheRead > 0, "the cache holds");

    await host.script([ending]);
    await host.spawn(plainly(client.start("And something else.")));
    assertEdit((await host.turns()).at(-1), client.second, client.first);
    await assertLedgerEqualsBill(host);

    const { version } = JSON.parse(
      fs.readFileSync(path.join(here, "node_modules", client.package, "package.json")),
    );
    const { events } = await host.api("/v1/events");
    const removed = events.find((event) => event.bytesRemoved > 0).bytesRemoved;
    t.diagnostic(
      `${version}: ${removed} of ${removed + turns[0].bytes} bytes removed; ` +
        `${turns.at(-1).thinkingBlocks} thinking blocks replayed`,
    );
  });
}

test("Claude Code needs only the base URL, and waits out a silence of over a minute", async (t) => {
  const claude = named("Claude Code");
  const host = await setUp(t, claude);
  const pause = { at_chunk: 2, pause_ms: 65_000 };
  await host.script([{ calls: [claude.call(host.notes)] }, { text: ANSWER, ...pause }]);
  await host.setList(claude.first);
  const base = { ANTHROPIC_BASE_URL: "http://127.0.0.1:7420/anthropic" };
  assert.match(await host.spawn(claude.start("What do my notes say?"), base), new RegExp(ANSWER));
  const turns = await host.turns();
  assert.equal(turns.length, 2);
  for (const turn of turns) assertEdit(turn, claude.first, ["Read"]);
  await assertLedgerEqualsBill(host);
});
