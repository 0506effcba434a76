// How each client spells an MCP tool, and that it obeys what `lists export` prints.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { codingAgents } from "./clients.js";
import { Host, here } from "./host.js";

const server = { command: "node", args: [path.join(here, "mcp_server.js")] };

const jsonSettings = (file, own) => (host, exported) => {
  const base = host.client.files?.[file];
  host.write(file, { ...base, ...own, ...JSON.parse(exported || "{}") });
};

// `configure` sets the server up, with the exported settings if there are any. `flags` make the
// client offer MCP tools outright.
const cases = {
  claude: {
    prefix: "mcp__notes__",
    own: "Workflow",
    flags: ["--mcp-config", JSON.stringify({ mcpServers: { notes: server } })],
    configure: jsonSettings(".claude/settings.json", { env: { ENABLE_TOOL_SEARCH: "false" } }),
  },
  codex: {
    prefix: "mcp__notes__",
    flags: ["-m", "gpt-5-codex"],
    configure(host, exported) {
      const file = ".codex/config.toml";
      const table = exported || "[mcp_servers.notes]\n";
      const launch = `command = "node"\nargs = ${JSON.stringify(server.args)}\n`;
      host.write(file, host.client.files[file] + table + launch);
    },
  },
  gemini: {
    prefix: "mcp_notes_",
    own: "google_web_search",
    flags: ["--approval-mode", "yolo"],
    configure: jsonSettings(".gemini/settings.json", { mcpServers: { notes: server } }),
  },
  opencode: {
    prefix: "notes_",
    own: "webfetch",
    flags: [],
    configure: jsonSettings(".config/opencode/opencode.json", {
      mcp: { notes: { type: "local", command: [server.command, ...server.args] } },
    }),
  },
};

for (const [name, { prefix, own, flags, configure }] of Object.entries(cases)) {
  const client = codingAgents[name];
  test(`${client.name} leaves out what its exported settings name`, async (t) => {
    const host = await Host.start(t, client);
    const watched = (tool) => tool.startsWith(prefix) || tool === own;
    const offered = async (exported) => {
      configure(host, exported);
      await host.run([...client.start("Hello."), ...flags]);
      // A glob is expanded by the tools that the server has heard of.
      await host.json("usage");
      return (await host.turns()).at(-1).tools.filter(watched).toSorted();
    };
    // The list is only observed, so whatever is missing is the client's doing.
    const exporting = async (...fields) => {
      await host.spawn(["secateur", "lists", "set", "l", "--mode", "observe", ...fields]);
      return offered(await host.spawn(["secateur", "lists", "export", "l", "--client", name]));
    };
    const [find, send, tidy] = ["find", "send_all", "tidy"].map((tool) => prefix + tool);
    const owned = own ? [own] : [];

    assert.deepEqual(await offered(""), [find, send, tidy, ...owned].toSorted());
    assert.deepEqual(await exporting("--remove", ["mcp__notes__send_all", ...owned].join()), [
      find,
      tidy,
    ]);
    assert.deepEqual(await exporting("--remove", "mcp__notes__*"), owned);
    assert.deepEqual(await exporting("--keep", "mcp__notes__tidy"), [tidy, ...owned].toSorted());
  });
}
