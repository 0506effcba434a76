// Changes from the dashboard while a colleague works from the command line.
import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";
import {
  button,
  confirm,
  field,
  launch,
  open,
  preview,
  refusal,
  rowsOf,
  visit,
} from "./browser.js";
import { startSample } from "./servers.js";

describe("editing beside a colleague", () => {
  let server, browser, page, dialog;
  before(async () => {
    [server, browser] = await Promise.all([startSample(10), launch()]);
    page = await open(browser, `${server.url}/#token=${server.token("operator")}`);
    dialog = page.getByRole("dialog");
  });
  after(() => Promise.all([browser?.close(), server?.stop()]));
  afterEach(() => page.keyboard.press("Escape"));

  const difference = async () => {
    await dialog.locator(".diff").waitFor();
    return dialog.locator(".diff li").allInnerTexts();
  };

  test("a refused edit can be previewed again, and then keeps the colleague's change", async () => {
    server.cli("lists", "set", "shared", "--remove", "A,B");
    await preview(page, "Edit shared", { Remove: "A" }, true);
    server.cli("lists", "set", "shared", "--also-remove", "C");
    await button(page, "Save").click();
    await refusal(page, "revision");
    await button(page, "Back").click();
    await button(page, "Preview").click();
    assert.deepEqual(await difference(), ["- remove B"]);
    await confirm(page, "Save");
    const { lists } = server.json("lists");
    assert.deepEqual(
      lists.find(({ revision }) => revision.list.name === "shared").revision.list.remove,
      ["A", "C"],
    );
  });

  test("a queued edit does not undo the rollout ahead of it", async () => {
    server.cli("lists", "set", "busy", "--remove", "A,B");
    server.cli("rollout", "start", "busy", "--also-remove", "C", "--at", "+1h");
    await preview(page, "Edit busy", { Remove: "A" });
    assert.deepEqual(await difference(), ["- remove B"]);
  });

  test("a tool that is kept during a rollout is its keeper's change in the history", async () => {
    server.cli("lists", "set", "laptops", "--also-keep", "Monitor");
    await visit(page, "lists?list=laptops");
    const changes = await page
      .locator(".history > li")
      .evaluateAll((entries) =>
        entries.map((entry) => [
          entry.querySelector("p").textContent.split(" ")[0],
          entry.querySelector(".diff").textContent,
        ]),
      );
    assert.deepEqual(changes.slice(0, 3), [
      ["admin", "+ keep Monitor"],
      ["admin", "+ keep Monitor"],
      ["platform-team", "+ remove mcp__browser__*"],
    ]);
  });

  test("a change that a rollout stands against says so in its preview", async () => {
    await preview(page, "Edit laptops", { Remove: "Workflow" }, true);
    assert.match(await dialog.locator(".banner.bad").innerText(), /is in rollout 4/);
    assert.equal(await button(page, "Save").isEnabled(), false);
  });

  test("a list that was deleted meanwhile is not brought back in part", async () => {
    server.cli("lists", "set", "doomed", "--remove", "A", "--hosts", "env=ci");
    await visit(page, "lists");
    await button(page, "Edit doomed").click();
    await field(page, "Remove").fill("A, B");
    server.cli("lists", "delete", "doomed");
    await button(page, "Preview").click();
    await refusal(page, "no longer exists");
  });

  test("a rollout into an observed list says that it cuts nothing, also when it is done", async () => {
    server.cli("lists", "set", "trial", "--mode", "observe", "--remove", "A");
    await preview(page, "Edit trial", { Remove: "A, B", Steps: "100%" });
    await dialog.getByText("trial is observed, so nothing will be cut").waitFor();
    await confirm(page, "Schedule");
    await visit(page, "rollouts");
    assert.match((await rowsOf(page, "Finished rollouts"))[0][2], /^Done.*nothing is cut/s);
  });

  test("a dialog says that it waits for a slow server", async () => {
    await button(page, "Halt…").click();
    server.signal("SIGSTOP");
    try {
      await button(dialog, "Halt").click();
      await dialog.getByText("Waiting for the server").waitFor();
    } finally {
      server.signal("SIGCONT");
    }
    await dialog.waitFor({ state: "detached" });
    await button(page, "End the halt…").click();
    await confirm(page, "End the halt");
    await button(page, "End the halt…").waitFor({ state: "detached" });
  });

  test("a colleague's strict halt is not weakened, and no list shows as enforced", async () => {
    await button(page, "Halt…").click();
    server.cli("halt", "--strict");
    await button(dialog, "Halt").click();
    await refusal(page, "changed the halt");
    assert.equal(server.json("lists").halt, "HALT_STRICT");
    await page.keyboard.press("Escape");
    await page.getByText("The fleet is halted").waitFor();
    await visit(page, "lists");
    assert.deepEqual(new Set(await page.locator("h2 .badge").allInnerTexts()), new Set(["Halted"]));
    assert.deepEqual(page.problems, []);
  });
});
