// Takes the place of Claude Code: one conversation that grows from a request that it once sent.
import { randomUUID } from "node:crypto";
import fs from "node:fs";

const REQUESTS = 20;
const OPENING = new URL("../data/traffic/claude-code-default/01.json", import.meta.url);

if (process.argv.includes("--version")) {
  console.log("2.1.358 (Claude Code)");
  process.exit();
}

const settings = `${process.env.HOME}/.claude/settings.json`;
const env = {
  ...process.env,
  ...(fs.existsSync(settings) && JSON.parse(fs.readFileSync(settings, "utf8")).env),
};
const headers = {
  "anthropic-version": "2023-06-01",
  "content-type": "application/json",
  "user-agent": "claude-cli/2.1.358",
  "x-api-key": "dummy",
  "x-claude-code-session-id": randomUUID(),
  ...Object.fromEntries(env.ANTHROPIC_CUSTOM_HEADERS?.split("\n").map((h) => h.split(": ")) ?? []),
};

const body = { ...JSON.parse(fs.readFileSync(OPENING, "utf8")), stream: false };
for (let turn = 1; turn <= REQUESTS; turn++) {
  const request = { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(`${env.ANTHROPIC_BASE_URL}/v1/messages`, request);
  if (!response.ok) throw new Error(await response.text());
  // The cache marker moves to the newest message.
  const marked = body.messages.at(-1).content.at(-1);
  const text = `Step ${turn}: go on with the next file.\n`.repeat(100);
  body.messages.push(
    { role: "assistant", content: (await response.json()).content },
    { role: "user", content: [{ type: "text", text, cache_control: marked.cache_control }] },
  );
  delete marked.cache_control;
}
