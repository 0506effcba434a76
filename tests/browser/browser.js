import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export const PAGES = ["savings", "tools", "lists", "rollouts", "hosts", "prices"];
export const LAPTOP = { width: 1366, height: 850 };
export const PHONE = { width: 375, height: 760 };

/** CHROMIUM names another browser than the `chromium` on PATH. */
export function launch() {
  const onPath = () => execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" });
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath().trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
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

export async function visit(page, route) {
  await page.goto(`${new URL(page.url()).origin}/#/${route}`);
  await drawn(page);
}

/** A tab in a fresh profile. `page.problems` gathers errors, CSP reports and foreign requests. */
export async function open(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: LAPTOP, timezoneId: "UTC", ...options });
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
