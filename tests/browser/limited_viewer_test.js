// A viewer of one team gets nothing about another, from any RPC, CSV or metric.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { startSample } from "./servers.js";

const LIMIT = "team=mobile";
const HERS = ["GetCaller", "GetHost", "GetUsage", "ListHosts", "ListTools", "SignOut"];
// Whole days in the past, so that no figure moves while the test runs.
const day = (ago) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);
const PAST = { from: day(28), to: day(1) };

/** Read from the protos, so that a new RPC is tried without anybody thinking of it. */
function everyRpc() {
  const folder = new URL("../../proto/secateur/v1/", import.meta.url);
  const texts = readdirSync(folder).map((file) => readFileSync(new URL(file, folder), "utf8"));
  return [...texts.join("").matchAll(/^ *rpc (\w+)/gm)].map(([, name]) => name);
}

describe("a limited viewer", () => {
  let server, token, viewer, hers, others;
  before(async () => {
    server = await startSample(50);
    token = server.token("viewer", "lea", "--hosts", LIMIT);
    viewer = server.token("viewer");
    const { hosts } = server.json("agents", "--all");
    hers = hosts.filter(({ labels }) => labels.team === "mobile");
    others = hosts.filter(({ labels }) => labels.team !== "mobile");
  });
  after(() => server?.stop());

  const ask = (rpc, request, as = token) => server.post(`/v1/rpc/${rpc}`, request, as);
  function assertNamesNobodyElse(answer) {
    const text = JSON.stringify(answer);
    assert.deepEqual(
      others.filter(({ name }) => text.includes(name)),
      [],
    );
    assert.doesNotMatch(text, /team(=|":")(?!mobile)/);
  }

  test("is refused every RPC but hers, and the metrics", async () => {
    const served = [];
    for (const rpc of everyRpc()) {
      const { status, error } = await ask(rpc, {});
      if (status !== 403 && error !== "there is no such RPC") served.push(rpc);
    }
    assert.deepEqual(served.sort(), HERS);
    const headers = { Authorization: `Bearer ${token}` };
    assert.equal((await fetch(`${server.url}/metrics`, { headers })).status, 403);
  });

  test("gets her team's figures, however she groups them", async () => {
    for (const group of ["", "host", "label:team", "label:host", "model", "list"]) {
      for (const labels of ["then", "now"]) {
        const query = { ...PAST, group, labels };
        const limited = await ask("GetUsage", { query, moreQueries: [query], csv: true });
        const whole = { ...query, hosts: LIMIT };
        assert.ok(limited.answer.totals.costMicros > 0);
        assert.deepEqual(
          limited,
          await ask("GetUsage", { query: whole, moreQueries: [whole], csv: true }, viewer),
        );
        assertNamesNobodyElse(limited);
      }
    }
    const headers = { Authorization: `Bearer ${token}` };
    const plain = await (await fetch(`${server.url}/v1/usage?group=host`, { headers })).json();
    assert.equal(plain.hosts, hers.length);
    assertNamesNobodyElse(plain);
  });

  test("cannot widen her selector", async () => {
    const { name } = others[0];
    for (const hosts of [
      "team=data",
      "team!=mobile",
      "!team",
      `host=${name}`,
      ",team=data",
      '"',
      ")",
    ]) {
      const usage = await ask("GetUsage", { query: { ...PAST, hosts } });
      assert.equal(usage.answer?.totals.requests ?? 0, 0, hosts);
      assert.deepEqual((await ask("ListHosts", { hosts, all: true })).hosts ?? [], [], hosts);
      assert.deepEqual((await ask("ListTools", { hosts })).tools ?? [], [], hosts);
    }
    const tools = await ask("ListTools", { list: "laptops" });
    assert.equal(tools.hosts, (await ask("ListTools", { hosts: LIMIT }, viewer)).hosts);
    assertNamesNobodyElse(tools);
  });

  test("sees her hosts, and cannot tell whether another exists", async () => {
    const listed = await ask("ListHosts", { all: true });
    assert.equal(listed.totalSize, hers.length);
    assertNamesNobodyElse(listed);
    const own = await ask("GetHost", { host: hers[0].name });
    assert.equal(own.host.name, hers[0].name);
    assertNamesNobodyElse([own.host, own.lists]);
    const missing = await ask("GetHost", { host: "no-such-host" });
    assert.deepEqual(await ask("GetHost", { host: others[0].name }), missing);
    assert.deepEqual(await ask("GetHost", { host: others[0].id }), missing);
  });

  test("learns no label, selector or rollback of other teams' hosts", async () => {
    server.cli("agents", "label", others[0].name, "merger=acme");
    server.cli("lists", "set", "shared", "--keep", "Agent", "--hosts", "team in (mobile,stealth)");
    const byLabel = (key, as) => ask("GetUsage", { query: { group: `label:${key}` } }, as);
    assert.match((await byLabel("mergor", viewer)).error, /merger/);
    const [real, invented] = [await byLabel("merger"), await byLabel("mergor")];
    assert.equal(real.error.replaceAll("merger", "mergor"), invented.error);
    const answers = [await byLabel("team"), await ask("GetHost", { host: hers[0].name })];
    assert.ok(answers[1].lists.some(({ name }) => name === "shared"));
    assert.doesNotMatch(JSON.stringify([invented, answers]), /merger|stealth/);

    // The sample's rollback was of a list for laptops, which the build team has none of.
    const builder = server.token("viewer", "bo", "--hosts", "team=build");
    const verdictFor = async (as) => {
      const { tools } = await ask("ListTools", { hosts: "team=build" }, as);
      return tools.find(({ name }) => name === "NotebookEdit").verdictCode;
    };
    assert.equal(await verdictFor(viewer), "TOOL_VERDICT_ROLLED_BACK");
    assert.notEqual(await verdictFor(builder), "TOOL_VERDICT_ROLLED_BACK");
  });

  test("is the only kind of token that takes a selector, and never an empty one", () => {
    assert.throws(() => server.token("operator", "op", "--hosts", LIMIT), /only a viewer/);
    for (const empty of ["", " ", ","]) {
      assert.throws(() => server.token("viewer", "none", "--hosts", empty), /hosts/);
    }
  });
});
