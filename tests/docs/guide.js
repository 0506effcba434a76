// Follows a guide as its reader would. An `sh` block holds commands. In a `console` block they
// begin with "$ ", and the other lines are what the command prints, or the part that matters.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";

// What a person does without being told: waits until a service has started, or a change arrived.
const PATIENCE = `
await() { for _ in $(seq 600); do "$@" >/dev/null 2>&1 && return; sleep 0.1; done; return 1; }
serves() { curl -fk https://127.0.0.1:$1/healthz || curl -f http://127.0.0.1:$1/healthz; }
settled() { ! secateur agents --only drifted --json | grep -q '"name"'; }
has_hosts() { [ "$(secateur agents --only connected --json | grep -o wantedConfig | wc -l)" = $1 ]; }
booked() { secateur usage --json | node -e "
  process.exit(JSON.parse(fs.readFileSync(0)).totals.requests === $1 ? 0 : 1)"; }
`;
const PAUSES = [
  [/^secateur server .*&$/, "await serves 7431"],
  [/^secateur (up|agent) .*&$/s, "await serves 7421"],
  [/^secateur (up|agent .*--join) /, "await has_hosts 1"],
  [/^secateur lists set/, "await settled"],
];
const SEPARATOR = "--- next command ---";

/** The page's fenced blocks whose language matches `languages`, such as "sh|console". */
export function blocks(page, languages) {
  const text = fs.readFileSync(`docs/${page}`, "utf8");
  const fence = new RegExp(`^\`\`\`(${languages})\n(.*?)^\`\`\``, "gms");
  return [...text.matchAll(fence)].map(([, language, body]) => ({ language, body }));
}

function stepsOf(page) {
  const steps = [];
  for (const { language, body } of blocks(page, "sh|console")) {
    for (const line of body.trimEnd().split(/(?<!\\)\n/)) {
      if (language === "sh") steps.push({ command: line, shown: [] });
      else if (line.startsWith("$ ")) steps.push({ command: line.slice(2), shown: [] });
      else if (line !== "" && line !== "...") steps.at(-1).shown.push(line);
    }
  }
  return steps;
}

/** A line without what differs between runs: figures, ids and the widths of columns. */
const shape = (line) =>
  line
    .replace(/\b[0-9a-f]{12}\b|\d[\d,.]*/g, "0")
    .replace(/\s+/g, " ")
    .trim();

/**
 * Runs the page's commands in one shell, checks that each prints what the page shows, and returns
 * all that they printed. `before` is a script to run first, `adapt` puts this machine's addresses
 * into a command, and `after` pairs a pattern with a script to run after each command that fits it.
 */
export async function follow(machine, page, { before = "", adapt = (c) => c, after = [] } = {}) {
  const client = fs.realpathSync("tests/docs/claude.js");
  machine.write("bin/claude", `#!/bin/sh\nexec node '${client}' "$@"\n`, 0o700);
  const steps = stepsOf(page);
  const script = steps.flatMap(({ command }) => [
    `echo '${SEPARATOR}'`,
    adapt(command).replace(/# exit code 3.*/, "&& exit 1 || [ $? = 3 ]"),
    ...[...PAUSES, ...after].filter(([fits]) => fits.test(command)).map(([, next]) => next),
  ]);
  const shell = machine.spawn(`exec 2>&1\n${PATIENCE}
    trap 'echo "failed: $BASH_COMMAND"' ERR\n${before}\n${script.join("\n")}\necho '${SEPARATOR}'`);
  const [code] = await once(shell, "exit");
  assert.equal(code, 0, shell.output);
  // Services hold the pipe open, so the last separator is the only sign that all has been read.
  const outputs = () => shell.output.split(SEPARATOR).slice(1);
  while (outputs().length <= steps.length) await once(shell.stdout, "data");

  for (const [i, { command, shown }] of steps.entries()) {
    const printed = outputs()[i].split("\n").map(shape);
    for (const line of shown) {
      const complaint = `${page} shows\n${line}\nbut \`${command}\` printed${outputs()[i]}`;
      assert.ok(printed.includes(shape(line)), complaint);
    }
  }
  return shell.output;
}
