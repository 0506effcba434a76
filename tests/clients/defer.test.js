// Each client loads a deferred tool through its loader, and calls it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { clients, newcomers } from "./clients.js";
import { ANSWER, Host, here, until } from "./host.js";

const server = { command: "node", args: [path.join(here, "mcp_server.js")] };
const { claude, codex, gemini, opencode } = newcomers;
const withFiles = (client, files) => ({ ...client, files: { ...client.files, ...files } });
const codexNotes = `[mcp_servers.notes]\ncommand = "node"\nargs = ${JSON.stringify(server.args)}\n`;
const codexSettings = `sandbox_mode = "danger-full-access"\n${codexNotes}`;
const sdk = clients.find(({ name }) => name === "Anthropic SDK");

// `tool` is deferred, and its result holds `result`. Nothing here approves the loader.
const cases = {
  claude: {
    ...claude,
    tool: "ListAgents",
    load: { tool: "ToolSearch", arguments: { query: "select:ListAgents" } },
    result: /tool_reference/,
  },
  claudeWithoutSearch: {
    ...withFiles(claude, {
      ".claude.json": { mcpServers: { notes: server } },
      ".claude/settings.json": {
        env: { ENABLE_TOOL_SEARCH: "false" },
        permissions: { allow: ["mcp__notes"] },
      },
    }),
    name: "Claude Code without tool search",
    tool: "mcp__notes__tidy",
    loader: "mcp__secateur__load_tools",
  },
  codex: {
    ...withFiles(codex, { ".codex/config.toml": `model = "gpt-5-codex"\n${codexSettings}` }),
    tool: "mcp__notes__tidy",
    loader: "mcp__secateur__load_tools",
  },
  gemini: {
    ...withFiles(gemini, {
      ".gemini/settings.json": { mcpServers: { notes: { ...server, trust: true } } },
    }),
    variables: { ...gemini.variables, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    tool: "mcp_notes_tidy",
    loader: "mcp_secateur_load_tools",
  },
  opencode: {
    ...withFiles(opencode, {
      ".config/opencode/opencode.json": {
        mcp: { notes: { type: "local", command: [server.command, ...server.args] } },
      },
    }),
    tool: "notes_tidy",
    loader: "secateur_load_tools",
  },
  sdk: {
    ...sdk,
    variables: { ...sdk.variables, WITH_LOADER: "1" },
    tool: "send_mail",
    loader: "load_tools",
    result: /Done: send_mail/,
  },
};

// Stands in for the client, and starts it with the loader on a port where nothing listens.
const loaderDown = (real) => `#!/bin/bash
down() { sed -E 's#:[0-9]+/mcp#:9/mcp#g' <<<"$1"; }
for name in OPENCODE_CONFIG_CONTENT SECATEUR_LOADER_URL; do
  [[ -z \${!name} ]] || export "$name=$(down "\${!name}")"
done
words=()
for word; do words+=("$(down "$word")"); done
exec ${real} "\${words[@]}"
`;

async function startDeferring(t, client) {
  const host = await Host.start(t, client, { upstream: null });
  await host.spawn(["secateur", "lists", "set", "default", "--defer", `${client.tool},*notes*`]);
  await until(async () => (await host.api("/v1/state")).lists.length > 0);
  const load = client.load ?? { tool: client.loader, arguments: { names: [client.tool] } };
  const call = { calls: [{ tool: client.tool }], sees: [client.tool] };
  const ending = { text: ANSWER };
  await host.script([{ calls: [load] }, call, ending, call, ending, call, ending]);
  return host;
}

const shows = (turn, tool) =>
  turn.tools.includes(tool) &&
  (!turn.deferredTools.includes(tool) || turn.loadedTools.includes(tool));

for (const client of Object.values(cases)) {
  test(`${client.name} loads a deferred tool, and resumes on another agent`, async (t) => {
    const host = await startDeferring(t, client);
    assert.match(await host.run(client.start("Tidy up.")), new RegExp(ANSWER));
    assert.match(await host.standIn("last"), client.result ?? /Done: tidy/);

    const token = (await host.spawn(["secateur", "tokens", "create"])).trim();
    const another = ["secateur", "run", "--join", "127.0.0.1:7430", "--token", token, "--"];
    assert.match(await host.spawn([...another, ...client.resume("Again.")]), new RegExp(ANSWER));
    const [command, ...words] = client.resume("Once more.");
    const down = host.write(`down/${command}`, loaderDown(path.join(host.home, "bin", command)));
    fs.chmodSync(down, 0o700);
    assert.match(await host.spawn([...another, down, ...words]), new RegExp(ANSWER));

    const turns = await host.turns();
    const indexes = [...new Set(turns.map((turn) => turn.assistantTurns))];
    assert.deepEqual(indexes, [0, 1, 2, 3, 4, 5, 6]);
    for (const turn of turns) {
      assert.deepEqual([turn.status, turn.staleThinkingBlocks, turn.error], [200, 0, ""]);
      assert.equal(shows(turn, client.tool), turn.assistantTurns > 0, JSON.stringify(turn));
    }
    if (client === cases.codex) {
      assert.deepEqual([...new Set(host.vendor.modelCalls.map((r) => r.method))], ["MESSAGE"]);
    }
  });
}

test("connect gives Codex the loader, which its default model hides", async (t) => {
  const host = await startDeferring(t, cases.codex);
  host.write(".codex/config.toml", codexSettings);
  await host.spawn(["secateur", "connect", "codex"]);
  await host.script([{ text: ANSWER }]);
  await host.spawn(["secateur", "lists", "set", "default", "--also-defer", "clock__sleep"]);
  await until(async () => (await host.api("/v1/state")).lists[0].defer.length === 3);
  await host.spawn(codex.start("Hello."));
  assert.ok(shows((await host.turns()).at(-1), "clock__sleep"));
  assert.match(await host.spawn(["secateur", "status"]), /no_loader/);

  await host.spawn([...codex.start("Hello."), "-m", "gpt-5-codex"]);
  const { tools } = (await host.turns()).at(-1);
  assert.ok(tools.includes(cases.codex.loader) && !tools.includes(cases.codex.tool), `${tools}`);
});

// Past their first-run questions, as a user who has worked with them is.
const settled = {
  claudeWithoutSearch: (host) =>
    host.write(".claude.json", {
      ...host.client.files[".claude.json"],
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: ["dummy-key"] },
      projects: { [host.project]: { hasTrustDialogAccepted: true } },
    }),
  gemini: (host) =>
    host.write(".gemini/settings.json", {
      ...host.client.files[".gemini/settings.json"],
      security: { auth: { selectedType: "gemini-api-key" } },
    }),
};
const inTerminal = {
  claudeWithoutSearch: ["claude", "Tidy up.", "--permission-mode", "default"],
  gemini: ["gemini", "-m", "gemini-2.5-pro", "-i", "Tidy up."],
};

for (const [name, command] of Object.entries(inTerminal)) {
  test(`${cases[name].name} runs the loader in a terminal with no prompt`, async (t) => {
    const host = await startDeferring(t, cases[name]);
    settled[name](host);
    const tmux = (...words) => host.spawn(["tmux", "-S", path.join(host.home, "tmux"), ...words]);
    await tmux("new-session", "-d", "-x", "150", "-y", "60", "secateur", "run", "--", ...command);
    const pane = (await tmux("display-message", "-p", "#{pane_pid}")).trim();
    let screen;
    try {
      await until(async () => (screen = await tmux("capture-pane", "-p")).includes(ANSWER), 40_000);
    } catch {
      assert.fail(screen);
    } finally {
      await tmux("kill-server");
      // Until it has ended, the client writes into the home that is about to be deleted.
      await until(() => !fs.existsSync(`/proc/${pane}/cwd`));
    }
    assert.match(await host.standIn("log"), /"assistantTurns":2/);
  });
}
