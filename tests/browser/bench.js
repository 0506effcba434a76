// Times each page, from the start of a fresh load until it has drawn all its answers.
import { setTimeout } from "node:timers/promises";
import { drawn, launch, open } from "./browser.js";
import { startSample } from "./servers.js";

const ROUNDS = 5;
const TARGET_MS = 300;
// A real fleet's month of tool use is added up day by day. The sample's is added up all at once,
// on one core, when its server starts.
const SETTLE_MS = 15_000;
const ROUTES = [
  "savings",
  "savings?group=label:team&hosts=env=dev&tz=Asia/Kolkata",
  "savings?group=host",
  "tools",
  "lists",
  "rollouts",
  "hosts",
  "hosts?only=drifted",
  "hosts?host=laptop-030",
  "prices",
];

async function timeLoad(page, url) {
  await page.goto("about:blank");
  await page.goto(url, { waitUntil: "commit" });
  await drawn(page);
  const milliseconds = await page.evaluate(() => performance.now());
  const [failure] = await page.getByRole("alert").allInnerTexts();
  if (failure) throw new Error(`${url}: ${failure}`);
  return milliseconds;
}

async function report(browser, hosts) {
  const server = await startSample(hosts);
  try {
    await setTimeout(SETTLE_MS);
    // Signing in on a page that asks for nothing leaves the server's caches cold.
    const page = await open(browser, `${server.url}/#/nowhere`);
    await page.getByLabel("Operator's token").fill(server.token("operator"));
    await page.keyboard.press("Enter");
    await page.locator(".who").waitFor();
    console.log(`\n30 days of ${hosts} hosts: first, median and slowest of ${ROUNDS} loads`);
    for (const route of ROUTES) {
      const times = [];
      for (let i = 0; i < ROUNDS; ++i) times.push(await timeLoad(page, `${server.url}/#/${route}`));
      const [first] = times;
      times.sort((a, b) => a - b);
      const [median, slowest] = [times[Math.floor(ROUNDS / 2)], times.at(-1)];
      const figures = [first, median, slowest]
        .map((ms) => `${ms.toFixed(0).padStart(6)} ms`)
        .join("");
      console.log(`${figures}  ${route}${median < TARGET_MS ? "" : "  (over the target)"}`);
    }
  } finally {
    await server.stop();
  }
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10_000];
const browser = await launch();
try {
  for (const hosts of sizes) await report(browser, hosts);
} finally {
  await browser.close();
}
