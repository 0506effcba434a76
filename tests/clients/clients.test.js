import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { clients, codingAgents } from "./clients.js";
import { ANSWER, Host, here, NOTE, until } from "./host.js";

const offers = (turn, entry) => turn.tools.some((tool) => tool.startsWith(entry.replace("*", "")));

function assertEdit(turn, removed, kept) {
  for (const entry of removed) assert.ok(!offers(turn, entry), `${entry} in ${turn.tools}`);
  for (const entry of kept) assert.ok(offers(turn, entry), `no ${entry} in ${turn.tools}`);
}

async function assertLedgerEqualsBill(host) {
  const bill = JSON.parse(await host.standIn("bill"));
  const { totals } = await host.json("usage");
  const models = JSON.parse(await host.standIn("log")).map((entry) => entry.model);
  assert.equal(bill.unpricedRequests, 0, `the stand-in lacks rates for one of ${models}`);
  assert.equal(totals.costMicros, Math.round(bill.nanos / 1000));
  assert.ok(totals.avoidedMicros > 0);
}

for (const client of clients) {
  test(`${client.name} finishes a conversation while the list changes`, async (t) => {
    const host = await Host.start(t, client);
    const calls = [client.call(host.notes)];
    const ending = { text: ANSWER };
    await host.script([{ calls }, { calls, hold: true }, ending, { calls }, ending]);
    await host.setList(client.first);

    const running = host.run(client.start("What do my notes say?"));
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
    const plainly = (command) => (client.connectsAs ? host.spawn(command) : host.run(command));
    assert.match(await plainly(client.resume("Read them again.")), new RegExp(ANSWER));

    const turns = await host.turns();
    assert.deepEqual(
      turns.map((turn) => [turn.assistantTurns, turn.status, turn.staleThinkingBlocks, turn.error]),
      [0, 1, 2, 3, 4].map((index) => [index, 200, 0, ""]),
    );
    for (const turn of turns) assertEdit(turn, client.first, client.second);
    for (const turn of turns.slice(1, 3)) assert.ok(turn.tokens.cacheRead > 0, "the cache holds");

    await host.script([ending]);
    await plainly(client.start("And something else."));
    assertEdit((await host.turns()).at(-1), client.second, client.first);
    await assertLedgerEqualsBill(host);

    if (client.connectsAs) {
      const { calls: counted } = await host.json("tools", "scan", "--client", client.connectsAs);
      assert.equal(counted[client.scanned ?? calls[0].tool], 3);
    }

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

const { claude, opencode } = codingAgents;
const EXPORTED = { ANTHROPIC_BASE_URL: "http://127.0.0.1:7420/anthropic" };

test("a newcomer's five lines show a saving at once, and halt --local ends it", async (t) => {
  const host = await Host.start(t, claude);
  await host.script([{ calls: [claude.call(host.notes)] }, { text: ANSWER }]);
  await host.spawn(["secateur", "lists", "set", "default", "--remove", claude.first.join()]);
  assert.match(await host.spawn(claude.start("Read my notes."), EXPORTED), new RegExp(ANSWER));
  assert.match(await host.spawn(["secateur", "usage"]), /^total +2 +0 +\$0\.\d+ +\$0\.0*[1-9]/m);
  for (const turn of await host.turns()) assertEdit(turn, claude.first, ["Read"]);
  assert.ok((await host.json("doctor")).healthy);
  assert.equal((await host.json("why", "Workflow")).fate, "removed");

  await host.spawn(["secateur", "halt", "--local"]);
  await host.spawn(claude.resume("Once more."), EXPORTED);
  assertEdit((await host.turns()).at(-1), claude.first, []);
  await host.spawn(claude.start("And something else."), EXPORTED);
  assertEdit((await host.turns()).at(-1), [], claude.first);
  assert.equal(JSON.parse(await host.standIn("bill")).refusedRequests, 0);
});

test("opencode reaches Messages with the base URL that suits Claude Code", async (t) => {
  const host = await Host.start(t, opencode);
  await host.spawn(opencode.start("Hello."), EXPORTED);
  assert.equal((await host.turns()).at(-1).target, "/v1/messages");
});

test("Claude Code's subagent and its parent each keep their tools", async (t) => {
  const host = await Host.start(t, claude);
  const task = { description: "Look", prompt: "Look around.", subagent_type: "general-purpose" };
  await host.script([
    { calls: [{ tool: "Agent", arguments: task }], hold: true },
    { text: ANSWER },
  ]);
  await host.setList(claude.first);
  const running = host.run(claude.start("Send a subagent."));
  await until(async () => (await host.turns()).length === 1);
  await host.script([{ calls: [claude.call(host.notes)] }, { text: ANSWER }, { text: ANSWER }]);
  await host.setList(["Skill"]);
  await host.standIn("release", "POST");
  await running;

  const turns = await host.turns();
  const [parents, subagents] = [true, false].map((has) =>
    turns.filter((turn) => offers(turn, "Skill") === has),
  );
  assert.ok(parents.length >= 2 && subagents.length >= 2, JSON.stringify(turns));
  for (const turn of parents) assertEdit(turn, claude.first, []);
  for (const turn of turns) assert.deepEqual([turn.status, turn.staleThinkingBlocks], [200, 0]);
});

test("Claude Code waits out a silence of over a minute", async (t) => {
  const host = await Host.start(t, claude);
  const pause = { at_chunk: 2, pause_ms: 65_000 };
  await host.script([{ calls: [claude.call(host.notes)] }, { text: ANSWER, ...pause }]);
  await host.setList(claude.first);
  assert.match(await host.run(claude.start("What do my notes say?")), new RegExp(ANSWER));
  assert.equal((await host.turns()).length, 2);
  await assertLedgerEqualsBill(host);
});
