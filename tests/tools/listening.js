import { setTimeout as sleep } from "node:timers/promises";

// Resolves once anything answers at `url`.
export async function listening(url) {
  for (let tries = 0; tries < 3000; tries++) {
    if (await fetch(url).catch(() => false)) return;
    await sleep(20);
  }
  throw new Error(`nothing listens at ${url}`);
}
