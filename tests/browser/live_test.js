// A real server from its first start, real agents with traffic, and two operators. The tests are
// one story, in order. tests/browser-variants runs it over TLS, on PostgreSQL and in Firefox.
import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";
import { startAgent, startProvider, startTraffic } from "./agents.js";
import {
  button,
  comesTo,
  confirm,
  download,
  drawn,
  eventually,
  field,
  launch,
  open,
  openTab,
  preview,
  refusal,
  rowsOf,
  TLS_HOST,
  usd,
  visit,
} from "./browser.js";
import { startRelay } from "./network.js";
import { startServer } from "./servers.js";

function serverFlags() {
  const { SECATEUR_TEST_DATABASE: database } = process.env;
  return [
    ...(database ? ["--database", database] : []),
    ...(TLS_HOST ? ["--listen", "0.0.0.0:0", "--http-listen", `${TLS_HOST}:0`] : []),
  ];
}

describe("a live fleet", () => {
  // Ada is an admin, and Bob an operator whose network can fail.
  let server, provider, browser, relay, ada, bob, web, ci, stopTraffic;
  before(async () => {
    [provider, browser] = await Promise.all([startProvider(), launch()]);
    server = await startServer((home) => {
      if (process.env.SECATEUR_TEST_DATABASE)
        home.cli("server", "init", "--data", `${home.path}/data`);
      return serverFlags();
    });
    assert.equal(new URL(server.url).protocol, TLS_HOST ? "https:" : "http:");
    relay = await startRelay(server.url);
    ada = await open(browser, `${server.url}/#token=${server.token("admin", "ada")}`);
    bob = await open(browser, `${relay.url}/#token=${server.token("operator", "bob")}`);
  });
  after(async () => {
    await stopTraffic?.();
    await Promise.all([browser?.close(), web?.stop(), ci?.stop()]);
    await Promise.all([relay?.stop(), provider?.stop(), server?.stop()]);
  });
  afterEach(async () => {
    for (const page of [ada, bob]) await page.keyboard.press("Escape");
  });

  // Each builds on the ones before it, so after a failure the rest would only time out.
  let hasFailed = false;
  const step = (name, body) =>
    test(name, async (context) => {
      if (hasFailed) return context.skip("an earlier step failed");
      await body().catch((error) => {
        hasFailed = true;
        throw error;
      });
    });
  const dialog = (page) => page.getByRole("dialog");
  const shows = (page, text) => page.getByText(text).first().waitFor();
  const rollout = (id) =>
    server.json("rollout", "status").rollouts.find((each) => each.rollout.id === id)?.rollout;
  const list = (name) =>
    server.json("lists").lists.find(({ revision }) => revision.list.name === name)?.revision.list;

  step("the commands on an empty server's pages bring the first hosts", async () => {
    await button(ada, "Add hosts…").click();
    await field(ada, "Labels for these hosts").fill("team=web");
    await button(ada, "Make a join token").click();
    web = await startAgent(await dialog(ada).locator("pre").innerText(), "web-1", provider);
    const { SECATEUR_CONTEXT } = server.env;
    const line = await bob.locator(".empty pre").innerText();
    ci = await startAgent(`${line} --label team=ci`, "ci-1", provider, {
      environment: { SECATEUR_CONTEXT },
    });
    await comesTo(bob, "hosts", async () =>
      assert.deepEqual(
        (await rowsOf(bob, "Hosts")).map((row) => row.slice(0, 3)),
        [
          ["ci-1", "Connected", "team=ci"],
          ["web-1", "Connected", "team=web"],
        ],
      ),
    );
    await visit(bob, "savings");
    assert.equal(await bob.locator(".empty pre").innerText(), "secateur run -- claude");
  });

  step("unpriced traffic is not $0, and failed requests are counted", async () => {
    await web.ask("hello", "in-house");
    await web.ask("fail");
    await web.flush();
    await comesTo(ada, "savings", async () =>
      assert.deepEqual((await ada.locator(".caveats strong").allInnerTexts()).slice(0, 2), [
        "1 unpriced request",
        "1 failed request",
      ]),
    );
    assert.doesNotMatch(await ada.locator("main").innerText(), /\$0/);
    await visit(ada, "prices");
    const [[model, count, reason, fix]] = await rowsOf(ada, "Unpriced");
    assert.deepEqual([model.split("\n")[0], count], ["in-house", "1"]);
    assert.ok(reason && fix);
  });

  step("with traffic flowing, the headline, the rows and the file are one answer", async () => {
    stopTraffic = startTraffic([web, ci]);
    await comesTo(ada, "savings?window=1h&group=label:team", async () =>
      assert.equal((await rowsOf(ada, "Breakdown")).length, 2),
    );
    const spend = () => ada.locator(".tile.spend strong").innerText();
    const first = await spend();
    await eventually(() => assert.notEqual(usd(server.json("usage").totals.costMicros), first));
    const [headings, ...rows] = (await download(ada, 1)).text
      .trim()
      .split("\r\n")
      .map((row) => row.split(","));
    const costs = rows.map((row) => Math.round(row[headings.indexOf("cost_usd")] * 1e6));
    assert.notEqual(await spend(), first);
    assert.equal(await spend(), usd(costs[0] + costs[1]));
    assert.deepEqual(
      (await rowsOf(ada, "Breakdown")).map((row) => [row[0], row[4]]).sort(),
      rows.map((row, index) => [row[1], usd(costs[index])]).sort(),
    );

    await field(ada, "Hosts").fill("team!=web");
    const { name, text } = await download(ada, 1);
    assert.match(name, /by-label-team-team-not-web\.csv$/);
    assert.deepEqual(text.match(/,(ci|web),/g), [",ci,"]);
  });

  step("spend can be grouped by caller", async () => {
    await visit(ada, "savings?window=1h");
    await field(ada, "Then by").selectOption("caller:user");
    await drawn(ada);
    const callers = new Set((await rowsOf(ada, "Breakdown")).map((row) => row[1]));
    assert.deepEqual(callers, new Set(["user-of-ci-1", "user-of-web-1"]));
  });

  step("a first list is previewed, shown while it rolls out, and saves", async () => {
    await preview(ada, "New list…", { Name: "all", Remove: "Workflow, Bash, websearch" });
    const slips = (await dialog(ada).locator(".banner").allInnerTexts()).join();
    assert.match(slips, /Bash/);
    assert.match(slips, /WebSearch/);
    await button(ada, "Back").click();
    await field(ada, "Remove").fill("Workflow");
    await field(ada, "Steps").fill("team in (web,qa):4h, 50%:4h, 100%");
    await ada.keyboard.press("Enter");
    await shows(ada, /a month saved/);
    await ada.keyboard.press("Enter");
    assert.deepEqual(await dialog(ada).locator(".timetable strong").allInnerTexts(), [
      "team in (web,qa) for 4h",
      "50% for 4h",
      "100%",
    ]);
    assert.match(await dialog(ada).locator(".timetable li").first().innerText(), /web-1/);
    assert.equal(rollout(1), undefined);
    await confirm(ada, "Schedule");

    await comesTo(bob, "lists", async () =>
      assert.match(
        await bob.locator(".card").first().innerText(),
        /Rolling out.*enforced on 1 of 2 hosts/s,
      ),
    );
    await comesTo(bob, "savings?window=1h", async () =>
      assert.match(await bob.locator(".tile.net").innerText(), /off the bill/),
    );
    assert.match((await rowsOf(bob, "Levers"))[0][0], /^remove/);
  });

  step("a rollout behind another is queued, and not before that one ends", async () => {
    await preview(bob, "Edit all", { Remove: "Workflow, Monitor" });
    const when = await dialog(bob).locator(".timetable .muted").first().innerText();
    assert.match(when, /^Queued, not before /);
    assert.ok(Date.parse(when.replace("Queued, not before ", "")) > Date.now() + 7.9 * 3600_000);
  });

  step("a rollout is not started on a list that has changed since its preview", async () => {
    await preview(bob, "New list…", { Name: "racing", Remove: "Monitor" });
    server.cli("lists", "set", "racing", "--mode", "observe", "--remove", "WebSearch");
    await button(bob, "Schedule").click();
    await refusal(bob, "changed since that preview");
    assert.equal(rollout(2), undefined);
    server.cli("lists", "delete", "racing");
  });

  step("a step that somebody else has taken is not taken again", async () => {
    for (const page of [ada, bob]) {
      await visit(page, "rollouts");
      await button(page, "Promote").click();
      await shows(page, "Its next step, 50%");
    }
    await confirm(bob, "Promote rollout");
    await button(ada, "Promote rollout").click();
    await refusal(ada, /step/);
    assert.equal(rollout(1).stepTimes.length, 2);
    await ada.keyboard.press("Escape");
    await ada.locator("[aria-current=step]", { hasText: "50%" }).waitFor();
    await button(ada, "Promote").click();
    await confirm(ada, "Promote rollout");
    await eventually(() => assert.equal(rollout(1).state, "ROLLOUT_STATE_DONE"));
  });

  step("a step whose answer was lost in the network is not taken twice", async () => {
    server.cli(
      "rollout",
      "start",
      "all",
      "--also-remove",
      "Monitor",
      "--steps",
      "team=web:4h,team=ci:4h,100%",
    );
    await comesTo(bob, "rollouts", () =>
      bob.locator("[aria-current=step]").waitFor({ timeout: 200 }),
    );
    await button(bob, "Promote").click();
    await shows(bob, "Its next step, team=ci");
    // The relay cannot read TLS, so the cut comes once the server has acted.
    relay.set("one-way");
    await button(bob, "Promote rollout").click();
    await eventually(() => assert.equal(rollout(2).stepTimes.length, 2));
    relay.set("down");
    await refusal(bob, "may have made this change");
    relay.set("up");
    await button(bob, "Promote rollout").click();
    await refusal(bob, /step/);
    assert.equal(rollout(2).stepTimes.length, 2);
  });

  step("history gives each author her own change, and what became of it", async () => {
    await visit(ada, "rollouts");
    await button(ada, "Cancel").click();
    await confirm(ada, "Cancel rollout");
    await preview(bob, "Edit all", { Remove: "Workflow WebSearch" }, true);
    await shows(bob, "2 hosts at once: ci-1, web-1");
    await confirm(bob, "Save");
    await visit(ada, "lists?list=all");
    const [third, second] = await ada.locator(".history > li").allInnerTexts();
    assert.match(third, /^Revision 3 In force\s+bob .*made from revision 1\s+\+ remove WebSearch$/);
    assert.match(second, /^Revision 2 Cancelled.*\s\+ remove Monitor$/s);
  });

  step(
    "of two edits of one revision the second is refused, and the first can be rolled back",
    async () => {
      await preview(ada, "Edit all", { Remove: "Workflow" }, true);
      await preview(bob, "Edit all", { Keep: "Bash" }, true);
      await confirm(bob, "Save");
      await button(ada, "Save").click();
      await refusal(ada, /revision/);
      await ada.keyboard.press("Escape");
      await visit(ada, "lists");
      await button(ada, "Roll back all").click();
      await dialog(ada).getByText("- keep Bash").waitFor();
      await confirm(ada, "Roll back");
      assert.deepEqual([list("all").remove, list("all").keep], [["Workflow", "WebSearch"], []]);
    },
  );

  step(
    "a gate's rollback comes first, however long ago its rollout began, and can be resumed",
    async () => {
      server.cli(
        "rollout",
        "start",
        "all",
        "--also-remove",
        "NotebookEdit",
        "--steps",
        "observe:4h,100%",
      );
      for (let i = 0; i < 31; ++i) {
        server.cli("rollout", "start", "other", "--remove", `Tool${i}`, "--at", "+1h");
        server.cli("rollout", "cancel", "other");
      }
      // A rollout's end is kept to the second.
      await new Promise((resolve) => setTimeout(resolve, 1000));
      await eventually(async () => {
        await ci.ask("call NotebookEdit");
        assert.equal(rollout(3)?.state, "ROLLOUT_STATE_ROLLED_BACK");
      }, 60);
      await visit(bob, "rollouts");
      assert.match(
        await bob.locator(".banner").first().innerText(),
        /^A gate rolled back rollout 3 of all.*NotebookEdit/,
      );
      assert.match((await rowsOf(bob, "Finished rollouts"))[0][0], /^Rollout 3 of all/);
      await button(bob, "Resume").first().click();
      await dialog(bob).getByLabel("Force").check();
      await confirm(bob, "Resume rollout");
      await button(bob, "Cancel").click();
      await confirm(bob, "Cancel rollout");
    },
  );

  step("a called tool needs force, and a list that `apply` owns says so first", async () => {
    const lists = [
      { name: "all", remove: ["Workflow", "WebSearch"] },
      { name: "trial", mode: "observe", remove: ["Monitor"] },
    ];
    server.cli("apply", "-f", server.file("fleet.yaml", JSON.stringify({ lists })));
    await visit(ada, "lists");
    await button(ada, "Edit trial").click();
    await field(ada, "Remove").fill("Monitor, Bash");
    assert.match(
      await dialog(ada).locator("section").innerText(),
      /^The fleet's file owns this list/,
    );
    await button(ada, "Preview").click();
    await shows(ada, "trial is observed, so nothing will be cut");
    await ada.keyboard.press("Escape");

    await preview(ada, "New list…", { Name: "notes", Remove: "NotebookEdit" }, true);
    await shows(ada, /NotebookEdit was called \d+ times? on ci-1/);
    assert.equal(await button(ada, "Save").isEnabled(), false);
    await dialog(ada).getByLabel("Force").check();
    await confirm(ada, "Save");
    assert.deepEqual(list("notes").remove, ["NotebookEdit"]);
  });

  step("hosts are labelled by filter, and the counts follow it", async () => {
    await visit(bob, "hosts?hosts=team=ci");
    assert.equal(await bob.locator(".tile strong").first().innerText(), "1");
    await button(bob, "Label them…").click();
    await field(bob, "Label").fill("ring");
    await field(bob, "Value").fill("canary");
    await button(bob, "Preview").click();
    await button(dialog(bob), "Label").click();
    await shows(bob, "1 host changed");
    assert.deepEqual(
      server.json("agents").hosts.map(({ labels }) => labels.ring),
      ["canary", undefined],
    );
    await bob.keyboard.press("Escape");
    await visit(bob, "savings?window=1h&group=label:ring,model");
    await field(bob, "Host labels").selectOption("now");
    await drawn(bob);
    const rows = await rowsOf(bob, "Breakdown");
    const { totals } = server.json("usage", "--hosts", "team=ci");
    const requests = Number(
      rows
        .find(([ring, model]) => ring === "canary" && model === "claude-sonnet-5")[6]
        .replace(",", ""),
    );
    assert.ok(requests > totals.requests / 2);
  });

  step("autopilot is turned on and off", async () => {
    await visit(bob, "lists");
    await button(bob, "Turn on…").click();
    await field(bob, "List").fill("auto");
    await confirm(bob, "Turn on");
    await bob.getByRole("table", { name: "Autopilot" }).getByText("Every 7d, by bob").waitFor();
    await button(bob, "Turn off for auto").click();
    await confirm(bob, "Turn off");
    await shows(bob, "It is off for every list");
  });

  step("a late price is booked as a correction, and Prices agrees with the ledger", async () => {
    const models = { "in-house": { price_as: "claude-sonnet-5" } };
    const pricing = { endpoints: [{ models }] };
    server.cli("apply", "-f", server.file("prices.yaml", JSON.stringify({ pricing })));
    await visit(ada, "prices");
    assert.equal((await rowsOf(ada, "Unpriced")).length, 1);
    server.cli("usage", "reprice", "--window", "24h", "--reason", "a late alias");
    await visit(ada, "prices");
    assert.equal(await ada.getByRole("table", { name: "Unpriced" }).count(), 0);
    const [[, , reason, amount]] = await rowsOf(ada, "Corrections");
    assert.deepEqual(
      [reason, amount],
      ["a late alias", usd(server.json("usage").totals.correctionMicros)],
    );
    await visit(ada, "savings");
    await shows(ada, `Spend includes ${amount} of corrections`);
  });

  step(
    "a server that hangs or stops leaves the last state with its age, and is soon back",
    async () => {
      await button(ada, "Halt…").click();
      await confirm(ada, "Halt");
      await visit(bob, "tools");
      await shows(bob, "The fleet is halted");
      const outages = [
        [() => server.signal("SIGSTOP"), () => server.signal("SIGCONT"), "is not answering"],
        [() => relay.set("down"), () => relay.set("up"), "cannot be reached"],
      ];
      for (const [begin, end, reason] of outages) {
        begin();
        try {
          await bob.getByRole("alert").filter({ hasText: reason }).waitFor();
          assert.match(
            await bob.locator(".outage").innerText(),
            /what it said at \d\d:\d\d:\d\d, \d+ s ago/,
          );
          assert.ok((await rowsOf(bob, "Tools")).length > 0);
          assert.ok(await button(bob, "End the halt…").isVisible());
        } finally {
          end();
        }
        await bob.locator(".outage").waitFor({ state: "detached", timeout: 15_000 });
      }
      // No answer to this was ever had, so the old rows must not stand in for one.
      relay.set("down");
      await field(bob, "Evidence").selectOption("7");
      await shows(bob, "This will show when the server answers");
      relay.set("up");
      await bob.getByRole("table", { name: "Tools" }).waitFor();
      await button(bob, "End the halt…").click();
      await confirm(bob, "End the halt");
      assert.equal(server.json("lists").halt, "HALT_UNSPECIFIED");
    },
  );

  step("a host shows what it really runs, beside what it should", async () => {
    const listAll = async () => (await rowsOf(ada, "Lists"))[0].slice(0, 3);
    const answer = () => ada.locator(".card").getByRole("status").innerText();
    const enforces = () => `Enforces revision ${list("all").revision}`;
    await comesTo(ada, "hosts?host=web-1&tool=Workflow", async () =>
      assert.deepEqual(await listAll(), ["all", enforces(), enforces()]),
    );
    assert.match(await answer(), /removed by list all/);

    // A host reports every 30 seconds, and at once when it gets a new config.
    const poke = (name) => server.cli("lists", "set", "trial", "--also-keep", name);
    web.cli("keep", "Workflow");
    poke("First");
    await comesTo(ada, "hosts?host=web-1&tool=Workflow", async () =>
      assert.match(await answer(), /kept by .*secateur keep/),
    );
    web.cli("halt", "--local");
    poke("Second");
    await comesTo(ada, "hosts?host=web-1", async () =>
      assert.match((await listAll())[1], /^Observes/),
    );

    await stopTraffic();
    const last = enforces();
    server.cli("agents", "revoke", "ci-1");
    server.cli("lists", "set", "all", "--mode", "observe");
    await visit(ada, "hosts?host=ci-1&tool=WebSearch");
    assert.deepEqual(await listAll(), ["all", last, `Observes revision ${list("all").revision}`]);
    assert.match(await answer(), /removed by list all/);
    await shows(ada, "It is revoked");
  });

  step("signing out in one tab signs out the others, however they signed in", async () => {
    const second = await openTab(ada.context(), server.url);
    await second.locator(".who", { hasText: "ada" }).waitFor();
    await button(second, "Sign out").click();
    await ada.getByRole("heading", { name: "Sign in" }).waitFor();
    const token = server.token("viewer");
    for (const page of [ada, second]) {
      await page.getByLabel("Operator's token").fill(token);
      await page.keyboard.press("Enter");
      await page.locator(".who").waitFor();
    }
    await button(second, "Sign out").click();
    await ada.getByRole("heading", { name: "Sign in" }).waitFor();
    assert.deepEqual([...ada.problems, ...bob.problems], []);
  });
});
