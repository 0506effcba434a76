// Every view and dialog, with long names: accessible, and never wider than the window.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import axe from "axe-core";
import { button, drawn, field, launch, open, PAGES, visit } from "./browser.js";
import { startSample } from "./servers.js";

const LONG = "an_unbroken_name_".repeat(7);
const LIST = "a-list-with-a-name-that-is-very-nearly-as-long-as-a-name-can-be";
const ROUTES = [
  ...PAGES,
  "savings?group=host,model",
  `lists?list=${LIST}`,
  `hosts?host=${LONG}&tool=${LONG}`,
  "hosts?host=laptop-030",
];
const MANY_TOOLS = Array.from({ length: 80 }, (_, i) => `mcp__${LONG}${i}`).join();

describe("layout", () => {
  let server, browser, page;
  before(async () => {
    [server, browser] = await Promise.all([startSample(50, LONG), launch()]);
    server.cli("lists", "set", LIST, "--remove", LONG, "--hosts", `team=mobile,${LONG}!=${LONG}`);
    server.cli(
      "rollout",
      "start",
      LIST,
      "--also-remove",
      `${LONG}2`,
      "--steps",
      `${LONG}!=a:1h,100%`,
    );
    server.cli("agents", "label", "laptop-030", `${LONG}=${LONG}`);
    page = await open(browser, `${server.url}/#token=${server.token("admin", LONG.slice(0, 90))}`);
    await page.evaluate(axe.source);
  });
  after(() => Promise.all([browser?.close(), server?.stop()]));

  const violations = () =>
    page.evaluate(async () => {
      const { violations } = await window.axe.run({ resultTypes: ["violations"] });
      return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
    });
  /** What sticks out of the window, or out of the card or dialog that holds it. */
  const overflowing = () =>
    page.evaluate(() =>
      [...document.querySelectorAll("html, .sidebar, .card, .table, .tile, dialog, dialog section")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1)
        .map((box) => `${box.tagName}.${box.className}: ${box.textContent.slice(0, 40)}`),
    );
  async function assertFits(what) {
    for (const width of [360, 390, 768, 1024, 1280]) {
      await page.setViewportSize({ width, height: 760 });
      await drawn(page);
      await drawn(page);
      assert.deepEqual(await overflowing(), [], `${what} at ${width} px`);
    }
  }

  for (const route of ROUTES) {
    test(`${route.slice(0, 30)} fits, and axe finds nothing serious`, async () => {
      await visit(page, route);
      assert.deepEqual(await page.getByRole("alert").allInnerTexts(), []);
      await assertFits(route);
      assert.deepEqual(await violations(), []);
    });
  }

  test("so do the dark colours", async () => {
    await button(page, "Dark").click();
    for (const route of PAGES) {
      await visit(page, route);
      assert.deepEqual(await violations(), []);
    }
    await button(page, "Light").click();
  });

  test("on a phone a reason stays one sentence", async () => {
    await page.setViewportSize({ width: 390, height: 760 });
    await visit(page, `hosts?host=${LONG}`);
    const reason = page.locator("td p", { hasText: "team=mobile does not hold" }).first();
    const lefts = await reason.evaluate((sentence) => {
      const range = document.createRange();
      range.selectNodeContents(sentence);
      return [...range.getClientRects()].map(({ left }) => left);
    });
    // Nothing of it stands under the headings, at the left.
    assert.ok(Math.min(...lefts) > 100);
  });

  test("a long difference leaves a dialog's button in view", async () => {
    await visit(page, "lists");
    await button(page, `Edit ${LIST}`).click();
    await field(page, "Remove").fill(MANY_TOOLS);
    await page.getByText("More fields").click();
    await assertFits("the editor");
    assert.deepEqual(await violations(), []);
    await button(page, "Preview").click();
    await button(page, "Schedule").waitFor();
    await assertFits("the preview");
    const { y, height } = await button(page, "Schedule").boundingBox();
    assert.ok(y > 0 && y + height < 760);
    assert.deepEqual(await violations(), []);
    await page.keyboard.press("Escape");
  });

  test("the other dialogs fit too", async () => {
    const dialogs = [
      ["lists", "Turn on…"],
      ["lists", "Roll back laptops"],
      ["rollouts", "Promote"],
      ["hosts", "Add hosts…"],
      ["hosts", "Label them…"],
      ["hosts", "Halt…"],
    ];
    for (const [route, opener] of dialogs) {
      await visit(page, route);
      await button(page, opener).last().click();
      await page.locator("dialog .primary").waitFor();
      await assertFits(opener);
      assert.deepEqual(await violations(), []);
      await page.keyboard.press("Escape");
    }
  });

  test("on a phone a list's history opens in view", async () => {
    await page.setViewportSize({ width: 360, height: 760 });
    await visit(page, "lists");
    await page.getByRole("link", { name: "History of laptops" }).click();
    await drawn(page);
    const { y } = await page.locator(".history > li").first().boundingBox();
    assert.ok(y > 0 && y < 600);
  });

  test("the sign-in page passes too", async () => {
    await button(page, "Sign out").click();
    await assertFits("signing in");
    assert.deepEqual(await violations(), []);
    assert.deepEqual(page.problems, []);
  });
});
