// What each page shows of the sample fleet, checked against the CLI.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { download, drawn, field, launch, open, PAGES, rowsOf, usd, visit } from "./browser.js";
import { startSample } from "./servers.js";

describe("pages", () => {
  let server, browser, page, link;
  before(async () => {
    [server, browser] = await Promise.all([startSample(120), launch()]);
    link = `${server.url}/#token=${server.token("viewer")}`;
    page = await open(browser, link);
  });
  after(() => Promise.all([browser?.close(), server?.stop()]));

  const text = (selector) => page.locator(selector).first().innerText();
  const names = (table) =>
    page.getByRole("table", { name: table, exact: true }).locator("td:first-child").allInnerTexts();
  const usage = (...flags) => server.json("usage", ...flags);

  test("each is marked as sample data, and loads nothing foreign", async () => {
    for (const name of PAGES) {
      await visit(page, name);
      assert.equal((await text("h1")).toLowerCase(), name);
      assert.match(await text(".banner"), /^Sample data/);
      assert.deepEqual(await page.getByRole("alert").allInnerTexts(), []);
    }
    assert.deepEqual(page.problems, []);
  });

  // Whole days in the past, so that no figure moves while the test runs.
  const day = (ago) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);
  const [from, to] = [day(28), day(1)];

  test("savings are the CLI's, with what they leave out", async () => {
    await visit(page, `savings?from=${from}&to=${to}`);
    const { totals, lateHosts } = usage("--from", from, "--to", to);
    assert.deepEqual(await page.locator(".tile strong").allInnerTexts(), [
      usd(totals.netMicros),
      usd(totals.avoidedMicros),
      `~${usd(totals.projectedNetMicros)}`,
      usd(totals.costMicros),
    ]);
    const counts = [totals.unpricedRequests, totals.errors, lateHosts, totals.subscriptionRequests];
    assert.ok(counts.every((count) => count > 0));
    const shown = await page.locator(".caveats strong").allInnerTexts();
    assert.deepEqual(
      shown.map((words) => Number(words.replace(/\D/g, ""))),
      counts,
    );
    const unpriced = page.getByRole("row").filter({ hasText: "in-house-coder" });
    assert.doesNotMatch(await unpriced.innerText(), /\$/);
  });

  test("savings and spend never share a chart, and rollouts are marked", async () => {
    await visit(page, "savings");
    const kindsIn = (chart) =>
      chart.locator("canvas").evaluate((canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const pixels = new Set(new Uint32Array(data.buffer));
        return ["net", "gross", "projected", "spend"].filter((kind) => {
          const hex = getComputedStyle(canvas).getPropertyValue(`--${kind}`).match(/\w\w/g);
          return pixels.has(Number.parseInt(`ff${hex.reverse().join("")}`, 16));
        });
      });
    const chart = (name) => page.getByRole("slider", { name });
    assert.deepEqual(await kindsIn(chart("Savings")), ["net", "gross", "projected"]);
    assert.deepEqual(await kindsIn(chart("Spend")), ["spend"]);
    assert.deepEqual(await page.locator(".marks a").allInnerTexts(), [
      "1 laptops, done",
      "2 laptops, done",
      "3 laptops, rolled back",
      "4 laptops, running",
    ]);
  });

  test("window, selector and grouping live in the URL", async () => {
    await visit(page, "savings");
    await page.getByLabel("Window").selectOption("7d");
    await field(page, "Hosts").fill("team in (data,mobile)");
    await page.keyboard.press("Enter");
    await page.getByLabel("Group by").selectOption("label:team");
    await page.reload();
    await drawn(page);
    assert.equal(await page.getByLabel("Window").inputValue(), "7d");
    assert.equal(await field(page, "Hosts").inputValue(), "team in (data,mobile)");
    assert.deepEqual((await names("Breakdown")).sort(), ["data", "mobile"]);
    await page.goBack();
    await drawn(page);
    assert.equal(await page.getByLabel("Group by").inputValue(), "model");
  });

  test("window, zone and selector survive the menu, and Back keeps the place", async () => {
    const indian = await open(browser, link, { timezoneId: "Asia/Calcutta" });
    await visit(indian, "savings?window=7d&hosts=env=dev");
    await field(indian, "Time zone").selectOption({ index: 1 });
    const menu = async (name) => {
      await indian.getByRole("navigation").getByRole("link", { name }).click();
      await drawn(indian);
    };
    await menu("Lists");
    await menu("Savings");
    assert.match(await indian.locator(".page-head p").innerText(), /Asia\/(Calcutta|Kolkata)/);
    assert.equal(await field(indian, "Window").inputValue(), "7d");
    await menu("Hosts");
    assert.equal(await field(indian, "Hosts").first().inputValue(), "env=dev");

    const host = indian.locator("tbody a").nth(60);
    await host.scrollIntoViewIfNeeded();
    const place = await indian.evaluate(() => scrollY);
    await host.click();
    await drawn(indian);
    assert.equal(await indian.evaluate(() => scrollY), 0);
    await indian.goBack();
    await drawn(indian);
    assert.deepEqual([await indian.evaluate(() => scrollY), place > 1000], [place, true]);
    await indian.close();
  });

  test("a typed date is one step of the history, and Backspace only edits it", async () => {
    await visit(page, `savings?from=${from}&to=${to}`);
    const steps = () => page.evaluate(() => navigation.currentEntry.index);
    const before = await steps();
    await field(page, "From").focus();
    await page.keyboard.press("Backspace");
    const [year, month, date] = day(9).split("-");
    await page.keyboard.type(month + date + year);
    assert.equal(await steps(), before);
    await page.keyboard.press("Enter");
    await drawn(page);
    assert.ok(page.url().endsWith(`from=${day(9)}&to=${to}`));
    await page.goBack();
    await drawn(page);
    assert.equal(await field(page, "From").inputValue(), from);
  });

  test("a loss does not look like a saving", async () => {
    await page.route("**/GetUsage?*", async (route) => {
      const json = await (await route.fetch()).json();
      json.answer.totals.netMicros = -1_500_000;
      await route.fulfill({ json });
    });
    await visit(page, "savings");
    await page.unrouteAll({ behavior: "wait" });
    const figure = page.locator(".tile strong").first();
    const [red, green] = (await figure.evaluate((node) => getComputedStyle(node).color)).match(
      /\d+/g,
    );
    assert.deepEqual([await figure.innerText(), red > 2 * green], ["-$1.50", true]);
  });

  test("levers add up to the saving, and each kind of waste has its fix", async () => {
    await visit(page, `savings?from=${from}&to=${to}`);
    const by = (group) => usage("--from", from, "--to", to, "--group", group).groups;
    const levers = by("lever").filter(({ netMicros }) => netMicros !== 0);
    const shown = (await rowsOf(page, "Levers")).filter(([, net]) => net !== "$0.00");
    assert.deepEqual(
      shown.map((row) => [row[0].split("\n")[0], row[1]]).sort(),
      levers.map((row) => [row.group, usd(row.netMicros)]).sort(),
    );
    const expired = by("cause").find(({ group }) => group === "expired");
    const [cause, wasted] = (await rowsOf(page, "Waste")).find(([name]) =>
      name.startsWith("expired"),
    );
    assert.match(cause, /keep-warm/);
    assert.ok(wasted.startsWith(usd(expired.wasteMicros)));
  });

  test("a bad selector shows the server's reason, and no figures", async () => {
    await visit(page, "savings?hosts=team in (");
    assert.match(await page.getByRole("alert").innerText(), /selector/);
    assert.equal(await page.locator(".tile").count(), 0);
  });

  test("each CSV is the CLI's, byte for byte", async () => {
    await visit(page, `savings?from=${from}&to=${to}&group=label:team`);
    for (const [index, flags] of [[], ["--group", "label:team"]].entries()) {
      const file = await download(page, index);
      assert.match(file.name, /^secateur-sample-data-.*\.csv$/);
      assert.equal(file.text, server.cli("usage", "--from", from, "--to", to, "--csv", ...flags));
    }
  });

  test("a long breakdown comes in part, with the whole headline and CSV", async () => {
    const group = "host,model";
    const flags = ["--from", from, "--to", to, "--group", group];
    const { groups, totals } = usage(...flags);
    assert.ok(groups.length > 220);
    await visit(page, `savings?from=${from}&to=${to}&group=${group}`);
    assert.equal(await text(".tile strong"), usd(totals.netMicros));
    assert.equal((await download(page, 1)).text, server.cli("usage", "--csv", ...flags));
    assert.equal((await names("Breakdown")).length, 20);
    await page.getByRole("button", { name: "Show more" }).click();
    await drawn(page);
    assert.deepEqual(
      await names("Breakdown"),
      groups.slice(0, 220).map(({ groupValues }) => groupValues[0]),
    );
  });

  test("tools show cost against calls, and the CLI's recommendation", async () => {
    await visit(page, "tools");
    const { remove, defer, tools } = server.json("tools", "recommend");
    const proposed = new Set(await page.locator(".chips li").allInnerTexts());
    assert.deepEqual(proposed, new Set([...remove, ...defer]));
    assert.match(
      (await rowsOf(page, "MCP servers")).find(([name]) => name.startsWith("mcp__wiki__"))[3],
      /Lists that cut it: .*laptops/,
    );
    const bash = tools.find(({ name }) => name === "Bash");
    const row = page.getByRole("row").filter({ hasText: /^Bash/ });
    assert.deepEqual(await row.locator(".meter").allInnerTexts(), [
      usd(bash.monthlyMicros),
      bash.calls.toLocaleString("en-US"),
    ]);
    assert.match((await names("MCP servers")).join(), /mcp__warehouse__\*/);
  });

  test("lists show their history as diffs", async () => {
    await visit(page, "lists");
    await page.getByRole("link", { name: "History of laptops" }).click();
    await drawn(page);
    const diffOf = (revision) =>
      page.locator(".history > li", { hasText: new RegExp(`^Revision ${revision}`) }).locator("li");
    assert.deepEqual(await diffOf(2).allInnerTexts(), ["~ mode observe -> enforce"]);
    assert.deepEqual(await diffOf(3).allInnerTexts(), ["+ remove mcp__wiki__*"]);
    // The one after a rollback does not seem to undo it.
    assert.deepEqual(await diffOf("4 rolled back").allInnerTexts(), ["+ remove NotebookEdit"]);
    assert.deepEqual(await diffOf("5 rolling out").allInnerTexts(), ["+ remove mcp__browser__*"]);
  });

  test("rollouts show timetable and gate, and why one was rolled back", async () => {
    await visit(page, "rollouts");
    assert.equal(await page.locator(".timetable li").count(), 4);
    assert.match(await text("[aria-current=step]"), /^25% for 72h/);
    assert.deepEqual(await names("Gate"), ["New revision", "Old revision"]);
    assert.match(await text("tr:has(.badge.bad)"), /NotebookEdit.*called/s);
  });

  test("hosts page, filter, and show drift and errors", async () => {
    await visit(page, "hosts");
    const first = await names("Hosts");
    await page.getByRole("link", { name: "Next" }).click();
    await drawn(page);
    assert.deepEqual(
      [first.length, new Set([...first, ...(await names("Hosts"))]).size],
      [100, 120],
    );

    await page.getByRole("link", { name: "Previous" }).click();
    await drawn(page);
    assert.deepEqual(await names("Hosts"), first);

    await page.getByRole("link", { name: /^Drifted/ }).click();
    await drawn(page);
    assert.deepEqual(await names("Hosts"), ["laptop-030", "laptop-080"]);
    await page.getByLabel("Name").fill("TOP-08");
    await page.keyboard.press("Enter");
    await drawn(page);
    assert.deepEqual(await names("Hosts"), ["laptop-080"]);
    await page.getByRole("link", { name: "laptop-080" }).click();
    await drawn(page);
    assert.match(await text(".error"), /no space left/);
    const [, runs, should] = (await rowsOf(page, "Lists")).find(([name]) => name === "laptops");
    assert.equal(runs, "Not known");
    assert.match(should, /^Enforces/);
  });

  test("a host that is away shows what it last ran, beside what it should run now", async () => {
    server.cli("lists", "set", "late", "--keep", "Agent", "--hosts", "host=laptop-018");
    await visit(page, "hosts?host=laptop-018");
    await page.getByText("gets any changes when it reconnects").waitFor();
    await page.getByRole("columnheader", { name: "Last ran" }).waitFor();
    const [, ran, should] = (await rowsOf(page, "Lists")).find(([name]) => name === "late");
    assert.deepEqual([ran, should], ["Not known", "Enforces revision 1"]);
  });

  test("prices are the CLI's, with their source", async () => {
    await visit(page, "prices");
    const gateway = "llm-gateway.example.com";
    const { rates } = server.json("pricing", "show", "claude-sonnet-5", "--host", gateway);
    const row = page
      .getByRole("table", { name: "Rates" })
      .getByRole("row")
      .filter({ hasText: `claude-sonnet-5${gateway}` });
    assert.deepEqual(
      (await row.locator(".number").allInnerTexts()).map((cell) => Math.round(cell.slice(1) * 1e6)),
      rates.map((rate) => rate.microsPerMillion),
    );
    assert.match(await row.innerText(), /times 0.85/);
    assert.match(await text("tr:has-text('in-house-coder') .badge"), /unpriced/i);
    await visit(page, "prices?model=gpt-5");
    assert.equal((await names("Rates")).length, 1);
  });

  test("the keyboard reaches the pages and reads the chart", async () => {
    await visit(page, `savings?from=${from}&to=${to}`);
    await page.reload();
    await drawn(page);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("Tab", "Enter");
    const chart = page.getByRole("slider", { name: "Savings" });
    for (let i = 0; i < 20 && (await chart.and(page.locator(":focus")).count()) === 0; ++i) {
      await press("Tab");
    }
    await press("End", "ArrowLeft");
    const bucket = usage("--from", from, "--to", to).buckets.at(-2);
    assert.equal(await text(".key.net strong"), usd(bucket.netMicros));
    assert.ok((await chart.getAttribute("aria-valuetext")).includes(usd(bucket.netMicros)));

    await page.reload();
    await drawn(page);
    await press("Tab", "Tab", "Tab", "Enter");
    await page.locator("main:focus h1", { hasText: "Tools" }).waitFor();
  });

  test("dark follows the system until the user chooses", async () => {
    const isDark = () =>
      page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 50);
    assert.equal(await isDark(), false);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.getByRole("button", { name: "Light" }).waitFor();
    assert.equal(await isDark(), true);
    await page.getByRole("button", { name: "Light" }).click();
    await page.reload();
    await drawn(page);
    assert.equal(await isDark(), false);
    assert.deepEqual(page.problems, []);
  });
});
