// What a new user sees after the links that `up` and `demo` print.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launch, open, visit } from "./browser.js";
import { startDemo, startUp } from "./servers.js";

describe("first run", () => {
  let browser, up, demo;
  before(async () => {
    browser = await launch();
    up = await startUp();
    demo = await startDemo();
  });
  after(() => Promise.all([browser?.close(), up?.stop(), demo?.stop()]));

  test("up's link signs in, and each empty page says what to do next", async () => {
    const page = await open(browser, up.link);
    assert.equal(page.url(), `${up.url}/#/savings`);
    const advice = {
      savings: "secateur run",
      tools: "secateur run",
      lists: "The Tools page recommends",
      rollouts: "edit a list",
      prices: "Look one up",
      "hosts?only=away": "Clear a filter",
      nowhere: "Choose one from the menu",
    };
    for (const [route, words] of Object.entries(advice)) {
      await visit(page, route);
      assert.ok((await page.locator(".empty").innerText()).includes(words), route);
    }
    await visit(page, "hosts");
    assert.match(await page.locator("tbody").innerText(), /connected/i);
    assert.equal(await page.getByText("Sample data").count(), 0);
    assert.deepEqual(page.problems, []);

    await up.stop();
    await visit(page, "savings");
    assert.match(await page.getByRole("alert").innerText(), /cannot be reached/);
  });

  test("demo's link shows a marked month, and a rollout under way", async () => {
    const page = await open(browser, demo.link);
    assert.match(await page.locator(".banner").innerText(), /^Sample data/);
    assert.match(await page.locator(".tile.net strong").innerText(), /^\$[\d,]{3,}\./);
    await page.getByRole("link", { name: "laptops, running" }).waitFor();
  });
});
