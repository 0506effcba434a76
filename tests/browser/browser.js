import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
// Later versions of it than package.json names do not run on Debian 12's Node 18.
import { chromium, firefox } from "playwright-core";

export const PAGES = ["savings", "tools", "lists", "rollouts", "hosts", "prices"];
export const LAPTOP = { width: 1366, height: 850 };
export const PHONE = { width: 360, height: 760 };
/** Set by tests/browser-variants: the address off loopback on which servers listen. */
export const TLS_HOST = process.env.SECATEUR_TEST_TLS_HOST;

const onPath = (name) =>
  execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();

// CHROMIUM names another browser than the `chromium` on PATH. FIREFOX names one to use instead.
const { FIREFOX, CHROMIUM } = process.env;
const FIREFOX_DOWNLOADS = join(homedir(), "secateur-test-downloads");

export function launch() {
  if (FIREFOX) {
    return firefox.launch({
      channel: "moz-firefox",
      executablePath: onPath(FIREFOX),
      downloadsPath: FIREFOX_DOWNLOADS,
      firefoxUserPrefs: {
        "browser.download.folderList": 2,
        "browser.download.dir": FIREFOX_DOWNLOADS,
        // Its panel would take the keyboard.
        "browser.download.alwaysOpenPanel": false,
      },
    });
  }
  return chromium.launch({
    executablePath: CHROMIUM ?? onPath("chromium"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${TLS_HOST ?? "127.0.0.1"}`,
    ],
  });
}

/** Waits until the page has drawn the answers to all that it asked. */
export async function drawn(page) {
  await page.evaluate(async () => {
    const frame = () => new Promise(requestAnimationFrame);
    const deadline = performance.now() + 60_000;
    await frame();
    while (
      !document.querySelector("main h1, main h2") ||
      document.querySelector("[aria-busy=true]") ||
      (document.querySelector("main").dataset.drawnFor ?? location.hash) !== location.hash
    ) {
      if (performance.now() > deadline) throw new Error("the page is still loading");
      await frame();
    }
  });
}

/** Goes to a route of the dashboard, and has it ask afresh even if it is there already. */
export async function visit(page, route) {
  for (const each of ["nowhere", route]) {
    await page.evaluate((fragment) => (location.hash = fragment), `#/${each}`);
    await drawn(page);
  }
}

/** Another tab of a profile. `page.problems` gathers errors, CSP reports and foreign requests. */
export async function openTab(profile, url) {
  const page = await profile.newPage();
  page.problems = [];
  page.on("pageerror", (error) => page.problems.push(error.message));
  page.on("console", (message) => {
    const isRefusal = message.text().startsWith("Failed to load resource");
    if (message.type() === "error" && !isRefusal) page.problems.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) page.problems.push(request.url());
  });
  await page.goto(url);
  await drawn(page);
  return page;
}

/** A tab in a fresh profile. */
export async function open(browser, url, options = {}) {
  const defaults = { viewport: LAPTOP, timezoneId: "UTC", ignoreHTTPSErrors: Boolean(TLS_HOST) };
  return openTab(await browser.newContext({ ...defaults, ...options }), url);
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const field = (within, label) => within.getByLabel(label, { exact: true });

/** Waits for a dialog to give this reason for a refusal. */
export const refusal = (page, reason) =>
  page.getByRole("dialog").getByRole("alert").filter({ hasText: reason }).waitFor();

/** Opens the list editor, fills it in, and goes on to the preview. */
export async function preview(page, opener, values, atOnce = false) {
  const dialog = page.getByRole("dialog");
  await visit(page, "lists");
  await button(page, opener).click();
  for (const [label, value] of Object.entries(values)) await field(dialog, label).fill(value);
  if (atOnce) await dialog.getByLabel("at once").check();
  await button(page, "Preview").click();
  await dialog.locator(".diff").waitFor();
  await drawn(page);
}

/** Presses a dialog's button, and waits until the dialog has gone. */
export async function confirm(page, name) {
  await button(page.getByRole("dialog"), name).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** The cells of a table, row by row. */
export async function rowsOf(page, name) {
  const table = page.getByRole("table", { name, exact: true });
  const width = await table.locator("th").count();
  const cells = (await table.locator("td").allInnerTexts()).map((cell) => cell.trim());
  return Array.from({ length: cells.length / width }, (_, i) =>
    cells.slice(i * width, (i + 1) * width),
  );
}

/** The names and values in a card. */
export async function factsOf(page, title) {
  const card = page.locator(".card", { has: page.getByRole("heading", { name: title }) });
  const [names, values] = await Promise.all(
    ["dt", "dd"].map((tag) => card.locator(tag).allInnerTexts()),
  );
  return Object.fromEntries(names.map((name, index) => [name, values[index]]));
}

/** Of the two files, 0 is by time and 1 by group. */
export async function download(page, index) {
  if (FIREFOX) {
    // Playwright hears of no download from a stock Firefox, so the file itself is waited for.
    await button(page, "Download CSV").nth(index).click();
    return eventually(() => {
      const name = readdirSync(FIREFOX_DOWNLOADS).find((each) => each.endsWith(".csv"));
      const text = readFileSync(join(FIREFOX_DOWNLOADS, name), "utf8");
      if (!text.endsWith("\r\n")) throw new Error("the file is not whole yet");
      rmSync(join(FIREFOX_DOWNLOADS, name));
      return { name, text };
    }, 10);
  }
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Download CSV").nth(index).click(),
  ]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
}

export const usd = (micros) =>
  (micros / 1e6).toLocaleString("en-US", { style: "currency", currency: "USD" });

/** Visits `route` until `check` passes. */
export const comesTo = (page, route, check) => eventually(() => visit(page, route).then(check));

/** Tries `check` until it stops throwing. */
export async function eventually(check, seconds = 30) {
  for (const deadline = Date.now() + seconds * 1000; ; ) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}
