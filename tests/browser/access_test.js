// Who may see and change what, and what other people's text and pages can do.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { confirm, download, drawn, launch, open, visit } from "./browser.js";
import { startSample } from "./servers.js";

const MARKUP = `=1+1"><img src=x onerror=alert(1)><b class=planted>`;

describe("access", () => {
  let server, browser, page;
  before(async () => {
    [server, browser] = await Promise.all([startSample(50, MARKUP), launch()]);
    page = await open(browser, `${server.url}/#token=${server.token("operator")}`);
  });
  after(() => Promise.all([browser?.close(), server?.stop()]));

  const button = (name) => page.getByRole("button", { name, exact: true });
  const rollouts = () => server.json("rollout", "status").rollouts.map(({ rollout }) => rollout);
  const rollout = (id) => rollouts().find((each) => each.id === id);

  test("a viewer signs in by token, can change nothing, and is out once revoked", async () => {
    const viewer = await open(browser, server.url);
    const signIn = async (token) => {
      await viewer.getByLabel("Operator's token").fill(token);
      await viewer.keyboard.press("Enter");
    };
    await signIn("wrong");
    await viewer.getByRole("alert").filter({ hasText: "token" }).waitFor();
    const token = server.token("viewer", "cfo");
    await signIn(` ${token} `);
    await viewer.locator(".account", { hasText: "cfo" }).waitFor();
    assert.equal(await viewer.evaluate(() => localStorage.length), 0);
    for (const name of ["tools", "lists", "rollouts", "hosts"]) {
      await visit(viewer, name);
      const offered = viewer.getByRole("button", {
        name: /Schedule|Remove|Defer|Edit|Roll back|New|Pause|Promote|Cancel|Resume|Label|Add|Halt/,
      });
      assert.equal(await offered.count(), 0);
    }
    const refusal = await viewer.request.post(`${server.url}/v1/rpc/SteerRollout`, {
      headers: { Authorization: `Bearer ${token}` },
      data: { rollout: "4", action: "ROLLOUT_ACTION_PAUSE" },
    });
    assert.equal(refusal.status(), 403);

    server.cli("tokens", "revoke", "cfo");
    assert.match(await viewer.getByRole("alert").innerText(), /revoked/);
    assert.equal(await viewer.evaluate(() => sessionStorage.getItem("secateur.token")), null);
    await viewer.close();
  });

  test("names that hosts choose stay text", async () => {
    // The server stores no such label, so it is put into the answer here.
    await page.route("**/ListHosts", async (route) => {
      const json = await (await route.fetch()).json();
      for (const host of json.hosts) host.labels[MARKUP] = MARKUP;
      await route.fulfill({ json });
    });
    const routes = ["savings", "savings?group=host", "tools", "prices", "hosts?name=planted"];
    for (const route of [...routes, `hosts?host=${encodeURIComponent(MARKUP)}`]) {
      await visit(page, route);
      assert.ok((await page.locator("td, dd").allInnerTexts()).join().includes(MARKUP), route);
      assert.equal(await page.locator("main img, .planted").count(), 0, route);
      if (route === "hosts?name=planted") await page.getByText(`${MARKUP}=${MARKUP}`).waitFor();
    }
    await page.unrouteAll({ behavior: "wait" });
    assert.deepEqual(page.problems, []);

    await visit(page, "savings?group=host");
    const { text: csv } = await download(page, 1);
    assert.ok(csv.includes(`,"'${MARKUP.replace('"', '""')}",`));
  });

  test("once her limit is known, a viewer's pages ask for nothing that she is refused", async () => {
    const token = server.token("viewer", "lea", "--hosts", "team=mobile");
    const lea = await open(browser, `${server.url}/#token=${token}`);
    const refused = [];
    lea.on("response", (response) => response.ok() || refused.push(response.url()));
    assert.deepEqual(await lea.locator("nav a").allInnerTexts(), ["Savings", "Tools", "Hosts"]);
    for (const route of ["savings?group=label:team", "tools", "hosts", "hosts?host=laptop-005"]) {
      await visit(lea, route);
      assert.match(await lea.locator("main").innerText(), /You see only .*team=mobile/);
    }
    await visit(lea, "savings?group=label:team");
    assert.equal((await download(lea, 1)).text.trim().split("\n").length, 2);
    assert.deepEqual(refused, []);
    await lea.close();
  });

  test("the content security policy admits no markup, inline style or other origin", async () => {
    const violated = await page.evaluate(async () => {
      const seen = new Set();
      addEventListener("securitypolicyviolation", (event) => seen.add(event.effectiveDirective));
      try {
        document.createElement("p").innerHTML = "<b>";
      } catch {}
      document.createElement("p").setAttribute("style", "color: red");
      await fetch("data:,").catch(() => {});
      for (let i = 0; i < 600 && seen.size < 3; ++i) await new Promise(requestAnimationFrame);
      return [...seen].sort();
    });
    assert.deepEqual(violated, ["connect-src", "require-trusted-types-for", "style-src-attr"]);
    const policy = (await page.request.get(server.url)).headers()["content-security-policy"];
    assert.match(policy, /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  });

  test("the script is sent again only to a browser that holds another", async () => {
    const get = (headers) => fetch(`${server.url}/app.js`, { headers });
    const tag = (await get()).headers.get("ETag");
    assert.equal((await get({ "If-None-Match": tag })).status, 304);
    assert.equal((await get({ "If-None-Match": '"older"' })).status, 200);
  });

  test("another site cannot write for a signed-in operator", async () => {
    const site = createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
    await once(site, "listening");
    try {
      await page.goto(`http://127.0.0.1:${site.address().port}`);
      const answered = page.waitForResponse(/SteerRollout/);
      await page.evaluate((url) => {
        const form = Object.assign(document.createElement("form"), {
          method: "post",
          enctype: "text/plain",
          action: `${url}/v1/rpc/SteerRollout`,
        });
        document.body.append(form);
        const body = JSON.stringify({ rollout: "4", action: "ROLLOUT_ACTION_PAUSE" });
        const sent = fetch(form.action, {
          method: "POST",
          mode: "no-cors",
          credentials: "include",
          body,
        });
        sent.finally(() => form.submit());
      }, server.url);
      assert.ok([401, 403].includes((await answered).status()));
      await page.waitForURL(/SteerRollout/);
      assert.equal(rollout(4).paused, false);
      assert.deepEqual(await page.context().cookies(), []);
    } finally {
      site.close();
      site.closeAllConnections();
      await page.goto(server.url);
    }
  });

  test("an operator pauses, resumes, promotes and cancels", async () => {
    await visit(page, "rollouts");
    const steer = async (verb) => {
      await page.locator(".card:has(.timetable)").getByRole("button", { name: verb }).click();
      await confirm(page, `${verb} rollout`);
    };
    await button("Cancel").click();
    await page.keyboard.press("Escape");
    await steer("Pause");
    assert.deepEqual([rollout(4).paused, rollout(4).state], [true, "ROLLOUT_STATE_RUNNING"]);
    await steer("Resume");
    assert.equal(rollout(4).paused, false);
    await steer("Promote");
    await page.locator("[aria-current=step]", { hasText: "50%" }).waitFor();
    await steer("Cancel");
    await page.getByText("No rollout is under way").waitFor();
    assert.equal(rollout(4).reason, "operator cancelled it");
  });

  test("a preview's dollars are what the Tools page says that the tool costs", async () => {
    const { tools } = server.json("tools", "recommend", "--hosts", "team=search");
    const { monthlyMicros } = tools.find(({ name }) => name === "WebFetch");
    const after = { name: "web", hosts: "team=search", remove: ["WebFetch", "Workflow"] };
    const token = server.token("viewer");
    const estimate = (change) => server.post("/v1/rpc/EstimateChange", change, token);
    // Another list removes Workflow already, so it counts for nothing.
    const { savedMicros } = await estimate({ after });
    assert.ok(monthlyMicros > 0 && Math.abs(savedMicros - monthlyMicros) <= 1);
    assert.equal((await estimate({ after: { ...after, mode: "MODE_OBSERVE" } })).savedMicros, 0);
  });

  test("an operator schedules a recommendation, after a preview", async () => {
    await visit(page, "tools");
    await button("Remove mcp__warehouse__*").click();
    const dialog = page.getByRole("dialog");
    assert.equal(await dialog.getByLabel("Hosts", { exact: true }).inputValue(), "team!=data");
    const refusal = async (label, value, reason) => {
      const field = dialog.getByLabel(label, { exact: true });
      const good = await field.inputValue();
      await field.fill(value);
      await button("Preview").click();
      await dialog.getByRole("alert").filter({ hasText: reason }).waitFor();
      await field.fill(good);
    };
    await refusal("Name", "laptops", "There is a list laptops already");
    await refusal("Hosts", "team in (", "selector");

    await dialog.getByLabel(/^Start time/).fill("2099-01-05T09:00");
    await button("Preview").click();
    await dialog.getByText("Jan 5, 2099, 09:00").waitFor();
    assert.equal(rollout(5), undefined);
    await button("Schedule").click();
    await page.getByRole("heading", { name: "Rollout 5 of" }).waitFor();
    const { after: list, state } = rollout(5);
    assert.deepEqual(
      [list.hosts, list.remove, state],
      ["team!=data", ["mcp__warehouse__*"], "ROLLOUT_STATE_SCHEDULED"],
    );
  });

  test("a halt shows on every page, and signing out forgets the token", async () => {
    server.cli("halt");
    await page.reload();
    await page.getByRole("status").filter({ hasText: "The fleet is halted" }).waitFor();
    await button("Sign out").click();
    await page.reload();
    await drawn(page);
    assert.equal(await page.locator("h1").innerText(), "Sign in");
  });
});
