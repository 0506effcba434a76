// How to drive each client. `first` and `second` are the two remove lists; `scanned` is the name
// under which `tools scan` counts the call, if that is not the called tool's.
import path from "node:path";
import { here, PROVIDER, platform } from "./host.js";
import { MOCK_ROOT } from "./vendor.js";

const KEY = "dummy-key";

const claude = {
  name: "Claude Code",
  package: "@anthropic-ai/claude-code",
  connectsAs: "claude",
  variables: {
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
  },
  start: (prompt) => ["claude", "-p", prompt],
  resume: (prompt) => ["claude", "--continue", "-p", prompt],
  call: (file) => ({ tool: "Read", arguments: { file_path: file } }),
  first: ["Workflow", "ScheduleWakeup", "ReportFindings"],
  second: ["ListAgents"],
};

const codexSettings = `check_for_update_on_startup = false
sandbox_mode = "danger-full-access"
analytics.enabled = false
`;

const codex = {
  name: "Codex",
  package: "@openai/codex",
  connectsAs: "codex",
  files: { ".codex/config.toml": codexSettings, ".codex/auth.json": { OPENAI_API_KEY: KEY } },
  start: (prompt) => [
    "codex",
    "exec",
    "--skip-git-repo-check",
    "-c",
    "feedback.enabled=false",
    prompt,
  ],
  resume: (prompt) => ["codex", "exec", "--skip-git-repo-check", "resume", "--last", prompt],
  call: (file) => ({
    tool: "exec",
    arguments: `text((await tools.exec_command({cmd: "cat ${file}"})).output)`,
  }),
  scanned: "exec_command",
  first: ["collaboration__*"],
  second: ["clock__sleep"],
};

const gemini = {
  name: "Gemini CLI",
  package: "@google/gemini-cli",
  connectsAs: "gemini",
  variables: { GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: "true" },
  files: {
    ".gemini/settings.json": {
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
    },
  },
  start: (prompt) => ["gemini", "-m", "gemini-2.5-pro", "-p", prompt],
  resume: (prompt) => ["gemini", "-m", "gemini-2.5-pro", "--resume", "latest", "-p", prompt],
  call: (file) => ({ tool: "read_file", arguments: { file_path: file } }),
  first: ["enter_plan_mode", "invoke_agent", "update_topic"],
  second: ["google_web_search"],
};

const opencode = {
  name: "opencode",
  package: "opencode-ai",
  connectsAs: "opencode",
  variables: {
    ANTHROPIC_API_KEY: KEY,
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_PURE: "1",
  },
  files: { ".config/opencode/opencode.json": { model: "anthropic/claude-opus-5-5" } },
  start: (prompt) => ["opencode", "run", prompt],
  resume: (prompt) => ["opencode", "run", "--continue", prompt],
  call: (file) => ({ tool: "read", arguments: { filePath: file } }),
  first: ["task", "todowrite", "webfetch"],
  second: ["skill"],
};

const sdk = (name, npmPackage, api) => ({
  name,
  package: npmPackage,
  variables: { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY },
  start: (prompt) => ["node", path.join(here, "sdk_program.js"), api, prompt],
  resume: (prompt) => ["node", path.join(here, "sdk_program.js"), api, prompt, "--continue"],
  call: (file) => ({ tool: "read_file", arguments: { path: file } }),
  first: ["send_mail", "draw_chart"],
  second: ["book_room"],
});

// The stand-in under another name, which no built-in upstream has.
const GATEWAY = `${PROVIDER.replace("127.0.0.1", "localhost")}/gateway`;

export const codingAgents = { claude, codex, gemini, opencode };

// With a key and no other setting, but for what a run with no terminal or no public root needs.
export const newcomers = {
  claude: { ...claude, variables: { ANTHROPIC_API_KEY: KEY } },
  olderClaude: {
    ...claude,
    name: "Claude Code 2.1.290",
    variables: { ANTHROPIC_API_KEY: KEY, NODE_EXTRA_CA_CERTS: MOCK_ROOT },
    programs: {
      claude: `node_modules/claude-code-2.1.290/node_modules/@anthropic-ai/claude-code-${platform}/claude`,
    },
  },
  codex: {
    ...codex,
    files: { ".codex/auth.json": { OPENAI_API_KEY: KEY } },
    start: (prompt) => [
      "codex",
      "exec",
      "--skip-git-repo-check",
      "-s",
      "danger-full-access",
      prompt,
    ],
  },
  gemini: {
    ...gemini,
    variables: { GEMINI_API_KEY: KEY, NODE_EXTRA_CA_CERTS: MOCK_ROOT },
    files: {},
    start: (prompt) => [...gemini.start(prompt), "--skip-trust"],
    resume: (prompt) => [...gemini.resume(prompt), "--skip-trust"],
  },
  opencode: {
    ...opencode,
    variables: { ANTHROPIC_API_KEY: KEY, NODE_EXTRA_CA_CERTS: MOCK_ROOT },
    files: {},
    start: (prompt) => ["opencode", "run", "-m", "anthropic/claude-opus-5-5", prompt],
  },
};

export const clients = [
  ...Object.values(codingAgents),
  sdk("Anthropic SDK", "@anthropic-ai/sdk", "messages"),
  sdk("OpenAI SDK, Chat", "openai", "chat"),
  sdk("OpenAI SDK, Responses", "openai", "responses"),
  {
    ...claude,
    name: "Claude Code on Bedrock",
    variables: { ...claude.variables, AWS_BEARER_TOKEN_BEDROCK: KEY, AWS_REGION: "us-east-1" },
    files: {
      ".claude/settings.json": {
        model: "global.anthropic.claude-opus-5",
        env: { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: GATEWAY },
      },
    },
  },
  {
    ...claude,
    name: "Claude Code on Vertex",
    variables: {
      ...claude.variables,
      ANTHROPIC_MODEL: "claude-opus-5",
      ANTHROPIC_VERTEX_BASE_URL: `${GATEWAY}/v1`,
      ANTHROPIC_VERTEX_PROJECT_ID: "project",
      CLAUDE_CODE_SKIP_VERTEX_AUTH: "1",
      CLAUDE_CODE_USE_VERTEX: "1",
      CLOUD_ML_REGION: "global",
    },
  },
  {
    ...codex,
    name: "Codex behind a gateway",
    variables: { GATEWAY_KEY: KEY },
    files: {
      ".codex/config.toml": `${codexSettings}model_provider = "corp"
[model_providers.corp]
name = "corp"
base_url = "${GATEWAY}/v1"
env_key = "GATEWAY_KEY"
`,
    },
  },
];
