// What the pages say of hosts that have a list, prices or callers in their own file, and of deferral.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { startAgent, startProvider } from "./agents.js";
import { comesTo, factsOf, launch, open, rowsOf, usd, visit } from "./browser.js";
import { startServer } from "./servers.js";

const rates = (input, output) => ({
  input_cost_per_million: input,
  output_cost_per_million: output,
});
const pricingOf = (models) => ({ endpoints: [{ models }] });

describe("hosts with settings of their own", () => {
  let server, provider, browser, page, own, plain;
  before(async () => {
    [server, provider, browser] = await Promise.all([startServer(), startProvider(), launch()]);
    const pricing = pricingOf({ partial: rates(1, 2), alias: { price_as: "claude-sonnet-5" } });
    const lists = [{ name: "trial", mode: "observe", remove: ["Workflow", "Monitor"] }];
    server.cli("apply", "-f", server.file("fleet.yaml", JSON.stringify({ lists, pricing })));
    const token = server.token("operator");
    const { joinAddress } = await server.post("/v1/rpc/GetCaller", {}, token);
    const join = (team, file) => {
      const secret = server.cli("tokens", "create").trim();
      const command = `secateur agent --join ${joinAddress} --token ${secret} --label team=${team}`;
      return startAgent(command, team, provider, { file });
    };
    [own, plain] = await Promise.all([
      join("own", {
        remove: ["Workflow"],
        pricing: pricingOf({ "in-house": rates(3, 7) }),
        callers: { project: "x-user" },
      }),
      join("plain", { upstreams: { anthropic: { url: provider.url, defer: true } } }),
    ]);
    page = await open(browser, `${server.url}/#token=${token}`);
    await converged();
  });
  after(async () => {
    await Promise.all([browser?.close(), own?.stop(), plain?.stop()]);
    await Promise.all([provider?.stop(), server?.stop()]);
  });

  const converged = () =>
    comesTo(page, "hosts", async () => assert.equal(await page.getByText("up to date").count(), 2));
  /** Waits until the ledger has all that the agents have seen. */
  async function booked(requests) {
    await Promise.all([own.flush(), plain.flush()]);
    await comesTo(page, "savings", () =>
      assert.equal(server.json("usage").totals.requests, requests),
    );
  }

  test("a host's own list is shown, and named as what cuts a tool that the fleet only observes", async () => {
    assert.deepEqual(
      (await rowsOf(page, "Hosts")).map(([name, , , config]) => [name, /own list/i.test(config)]),
      [
        ["own", true],
        ["plain", false],
      ],
    );
    const answer = () => page.locator(".card").getByRole("status").innerText();
    await visit(page, "hosts?host=own&tool=Workflow");
    assert.equal((await factsOf(page, "Set on the host itself"))["Own list"], "+ remove Workflow");
    assert.match((await rowsOf(page, "Lists"))[0][1], /^Observes/);
    assert.match(await answer(), /removed by the host's own list/);
    await visit(page, "hosts?host=own&tool=Monitor");
    assert.match(await answer(), /only observed; it would be removed by list trial/);
    await visit(page, "hosts?host=plain&tool=Workflow");
    assert.match(await answer(), /only observed/);
    assert.deepEqual(await factsOf(page, "Set on the host itself"), {});
  });

  test("Prices agrees with the ledger on overrides, aliases and missing tiers", async () => {
    for (const prompt of ["hello", "hello", "cached"]) await own.ask(prompt, "in-house");
    await plain.ask("hello", "in-house");
    for (const prompt of ["hello", "cached"]) await plain.ask(prompt, "partial");
    await plain.ask("hello", "alias");
    await plain.ask("tier gold");
    await booked(8);
    await visit(page, "prices");
    const nameOf = (cell) => cell.split("\n")[0];

    const problems = await rowsOf(page, "Unpriced");
    assert.equal(server.json("usage").totals.unpricedRequests, 4);
    assert.deepEqual(
      problems.map(([model, count, reason]) => [nameOf(model), count, reason]).sort(),
      [
        ["claude-sonnet-5", "1", 'The service tier "gold" has no rates.'],
        ["in-house", "1", "No list price or configured price has this model."],
        ["in-house", "1", "There is no rate for cache read."],
        ["partial", "1", "There is no rate for cache read."],
      ],
    );
    const fixes = problems.map((row) => row[3]).join("\n");
    assert.match(fixes, /the host's own file, give in-house cache_read_cost_per_million/);
    assert.match(fixes, /the fleet's file, give partial cache_read_cost_per_million/);

    const rows = await rowsOf(page, "Rates");
    const shown = (name) =>
      rows
        .filter(([model]) => nameOf(model) === name)
        .map(([model, input, read, , , output, source]) => [
          model.split("\n").at(-1),
          input,
          read,
          output,
          nameOf(source),
        ]);
    assert.deepEqual(shown("in-house"), [
      ["3 requests, 1 unpriced", "$3.00", "–", "$7.00", "Configured"],
      ["1 request, 1 unpriced", "–", "–", "–", "Unpriced"],
    ]);
    assert.deepEqual(shown("partial"), [
      ["2 requests, 1 unpriced", "$1.00", "–", "$2.00", "Configured"],
    ]);
    assert.deepEqual(shown("alias")[0].slice(1, 4), shown("claude-sonnet-5")[0].slice(1, 4));
    assert.equal(nameOf(rows.at(-1)[0]), "alias", "the only one with nothing unpriced");
  });

  test("deferrals and loads are counted on Savings, Tools and the rollout's gate", async () => {
    const steps = ["--steps", "team=plain:1h,100%"];
    server.cli("rollout", "start", "lazy", "--defer", "NotebookEdit", ...steps);
    await converged();
    for (const prompt of ["load NotebookEdit", "hello", "call NotebookEdit"]) {
      await plain.askWithLoader(prompt);
    }
    await plain.ask();
    await booked(13);

    await visit(page, "savings");
    const { loadMicros } = server.json("usage").totals;
    const { "Loads by the model": loads, ...counts } = await factsOf(page, "Savings by lever");
    assert.deepEqual(counts, {
      "Tools deferred in": "3 conversations",
      "Calls without a load": "1",
      "Could not defer": "1 conversation had no loader",
    });
    assert.ok(loadMicros > 10_000);
    assert.equal(loads, `1, costing ${usd(loadMicros)}`);
    assert.ok((await rowsOf(page, "Levers")).some(([lever]) => lever.startsWith("defer")));

    await comesTo(page, "tools", async () => {
      const row = (await rowsOf(page, "Tools")).find(([name]) => name.startsWith("NotebookEdit"));
      assert.deepEqual(row[2].split(/\n+/), [
        "2",
        "deferred in 3 conversations",
        "loaded 1 time",
        "1 call without a load",
      ]);
    });
    await comesTo(page, "rollouts", async () =>
      assert.match(
        await page.locator(".card").first().innerText(),
        /deferred tools: not tested\. The new revision had 2 calls in \d+ conversations, with 1 load/,
      ),
    );
  });

  test("a limited viewer learns only the kinds of caller that her own hosts report", async () => {
    await own.ask();
    await booked(14);
    const token = server.token("viewer", "lea", "--hosts", "team=plain");
    const lea = await open(browser, `${server.url}/#token=${token}`);
    const offered = (tab) => tab.getByLabel("Group by").getByText("(caller)").allTextContents();
    await visit(page, "savings");
    assert.deepEqual(await offered(page), ["Project (caller)", "User (caller)"]);
    assert.deepEqual(await offered(lea), ["User (caller)"]);
    await visit(lea, "savings?group=caller:projekt");
    const invented = await lea.getByRole("alert").innerText();
    await visit(lea, "savings?group=caller:project");
    assert.equal(await lea.getByRole("alert").innerText(), invented.replace("projekt", "project"));
    assert.deepEqual([...page.problems, ...lea.problems], []);
  });
});
