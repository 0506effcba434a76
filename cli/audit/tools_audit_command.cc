#include <cstdlib>
#include <filesystem>
#include <future>

#include <absl/cleanup/cleanup.h>
#include <unistd.h>

#include "cli/audit/count_tokens.h"
#include "cli/audit/mcp_config.h"
#include "cli/audit/plugin_folder.h"
#include "cli/audit/report.h"
#include "cli/connect/settings/syntax.h"
#include "cli/context/local_api.h"
#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::cli {
namespace {

struct Flags {
  std::vector<std::string> paths;
  std::vector<std::string> plugins;
  std::vector<std::string> mcp_commands;
  std::vector<std::string> mcp_urls;
  std::vector<std::string> headers;
  bool agent = false;
  int64_t timeout = 60;
  std::string count_with;
  std::optional<int64_t> budget;
  std::string baseline;
  std::vector<std::string> keep;
  bool diff = false;
  bool json = false;
};

using Sources = std::vector<audit::Source>;

// Reads the sources, several at a time: a server mostly waits for its own start.
class Gatherer {
 public:
  // `data_folder` is for what plugins' servers write.
  Gatherer(absl::Duration timeout, std::string data_folder)
      : timeout_(timeout), data_folder_(std::move(data_folder)) {}

  void AddServer(audit::McpServer server) {
    Begin(
        [server = std::move(server), timeout = timeout_] { return ListMcpTools(server, timeout); });
  }

  void AddPlugin(const std::string& file) {
    Begin([file, timeout = timeout_] { return audit::ListPluginTools(file, timeout); });
  }

  absl::Status AddPath(const std::string& path) {
    std::error_code unknown;
    const std::filesystem::path place(path);
    if (std::filesystem::is_directory(place, unknown)) return AddFolder(path);
    if (place.filename() == "plugin.json" && place.parent_path().native().ends_with("-plugin")) {
      return AddFolder((place.parent_path() / "..").lexically_normal());
    }
    if (Lowercase(path).ends_with(".md")) {
      Add(audit::ReadSkills(path));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(std::string saved, ReadFile(path == "-" ? "/dev/stdin" : path));
    json::Document document;
    std::string strict;
    json::Value root = document.Parse(saved);
    if (!root) root = document.Parse(strict = connect::AsStrictJson(saved));
    audit::Source source{.name = path == "-" ? "standard input" : path};
    absl::Status as_tools = Within(source.name, audit::AddTools(root, source.tools));
    if (as_tools.ok()) Add(std::move(source));
    if (as_tools.ok() || (root && !root.IsObject())) return as_tools;

    ASSIGN_OR_RETURN(const size_t servers, AddConfig(std::move(saved), path));
    return servers == 0 ? as_tools : absl::OkStatus();
  }

  absl::Status AddAgent(const LocalApi& api) {
    ASSIGN_OR_RETURN(const std::string text, api.Fetch("/v1/manifests"));
    ASSIGN_OR_RETURN(Sources seen, audit::ReadManifests(text));
    for (audit::Source& source : seen) Add(std::move(source));
    return absl::OkStatus();
  }

  void Note(const absl::Status& status) {
    if (!status.ok()) Add(status);
  }

  // In the order in which they were added. One that fails does not hide what the others cost.
  Sources Finish(std::vector<std::string>& failures) {
    Sources sources;
    for (std::future<Result>& pending : results_) {
      if (Result result = pending.get(); result.ok()) {
        sources.push_back(*std::move(result));
      } else {
        failures.emplace_back(Message(result.status()));
      }
    }
    return sources;
  }

 private:
  using Result = absl::StatusOr<audit::Source>;
  static constexpr size_t kAtOnce = 8;

  // Returns how many servers it has.
  absl::StatusOr<size_t> AddConfig(std::string text, const std::string& path) {
    ASSIGN_OR_RETURN(const auto servers,
                     audit::ParseMcpConfig(std::move(text), path, data_folder_));
    for (const audit::McpServer& server : servers) {
      fmt::print(stderr, "Asking MCP server {} for its tools\n", Printable(server.name));
      AddServer(server);
    }
    return servers.size();
  }

  absl::Status AddFolder(const std::string& path) {
    ASSIGN_OR_RETURN(const auto found, audit::ReadPluginFolder(path));
    const audit::PluginFolder plugin = found.value_or(audit::PluginFolder());
    Result skills = audit::ReadSkills(path, plugin.prompts);
    const bool has_none = skills.ok() && skills->skills.empty();
    if (has_none && !found)
      return Invalid("{}: has no SKILL.md, and is not a plugin's folder", path);
    if (!has_none || plugin.configs.empty()) Add(std::move(skills));
    for (const std::string& config : plugin.configs) {
      if (config.ends_with(".mcpb") || config.ends_with(".dxt")) {
        Note(Invalid("{}: bundles are not unpacked; start its server with --mcp", config));
        continue;
      }
      const absl::StatusOr<std::string> text = ReadFile(config);
      Note(text.ok() ? AddConfig(*text, config).status() : text.status());
    }
    return absl::OkStatus();
  }

  void Begin(std::function<Result()> read) {
    if (results_.size() >= kAtOnce) results_[results_.size() - kAtOnce].wait();
    results_.push_back(std::async(std::launch::async, std::move(read)));
  }

  void Add(Result result) {
    std::promise<Result> ready;
    ready.set_value(std::move(result));
    results_.push_back(ready.get_future());
  }

  absl::Duration timeout_;
  std::string data_folder_;
  std::vector<std::future<Result>> results_;
};

absl::StatusOr<Sources> Gather(const Flags& flags, const LocalApi& api,
                               std::vector<std::string>& failures) {
  if (flags.timeout < 1) return Invalid("--timeout must be at least 1");
  http::Headers headers;
  for (const std::string& header : flags.headers) {
    const size_t colon = header.find(':');
    if (colon == std::string::npos) return Invalid("--header is written as 'Name: value'");
    headers.emplace_back(header.substr(0, colon), Trim(header.substr(colon + 1)));
  }
  std::error_code ignored;
  std::string data_folder = std::filesystem::temp_directory_path(ignored) / "secateur-audit-XXXXXX";
  // Without it, only a server that writes there fails.
  const bool made = mkdtemp(data_folder.data()) != nullptr;
  const absl::Cleanup remove_data = [&] {
    if (made) std::filesystem::remove_all(data_folder, ignored);
  };
  Gatherer gatherer(absl::Seconds(flags.timeout), data_folder);
  for (const std::string& path : flags.paths) gatherer.Note(gatherer.AddPath(path));
  for (const std::string& file : flags.plugins) gatherer.AddPlugin(file);
  // These go by number: reports get committed as baselines, and a command or a URL may hold a key.
  for (size_t i = 0; i < flags.mcp_commands.size(); ++i) {
    gatherer.AddServer(
        {fmt::format("--mcp {}", i + 1), {{"/bin/sh", "-c", flags.mcp_commands[i]}}});
  }
  for (size_t i = 0; i < flags.mcp_urls.size(); ++i) {
    gatherer.AddServer(
        {.name = fmt::format("--mcp-url {}", i + 1), .url = flags.mcp_urls[i], .headers = headers});
  }
  if (flags.agent) gatherer.Note(gatherer.AddAgent(api));
  return gatherer.Finish(failures);
}

absl::StatusOr<audit::Counter> CounterOf(const std::string& model) {
  const char* key = std::getenv("ANTHROPIC_API_KEY");
  if (key == nullptr || *key == '\0') return Invalid("--count-with needs ANTHROPIC_API_KEY");
  const char* set_url = std::getenv("ANTHROPIC_BASE_URL");
  std::string url = set_url == nullptr || *set_url == '\0' ? "https://api.anthropic.com" : set_url;
  if (url.ends_with('/')) url.pop_back();
  return audit::Counter{url, key, model};
}

absl::Status Run(const Flags& flags, const LocalApi& api) {
  if (flags.paths.empty() && flags.plugins.empty() && flags.mcp_commands.empty() &&
      flags.mcp_urls.empty() && !flags.agent) {
    return Invalid("name a file or folder, or give --plugin, --mcp, --mcp-url or --agent");
  }
  std::vector<std::string> failures;
  ASSIGN_OR_RETURN(const Sources sources, Gather(flags, api, failures));
  audit::Report report{.model = flags.count_with, .diff = flags.diff};
  for (const audit::Source& source : sources) {
    report.sources.push_back(audit::Measure(source, SplitList(Join(flags.keep))));
    if (flags.count_with.empty()) continue;
    ASSIGN_OR_RETURN(const audit::Counter counter, CounterOf(flags.count_with));
    ASSIGN_OR_RETURN(report.sources.back().model_tokens, audit::CountWithModel(counter, source));
  }
  if (!flags.baseline.empty()) {
    ASSIGN_OR_RETURN(const std::string baseline, ReadFile(flags.baseline));
    absl::StatusOr<audit::Comparison> comparison = audit::Compare(baseline, report.sources);
    RETURN_IF_ERROR(Within(flags.baseline, comparison.status()));
    report.baseline = *std::move(comparison);
  }
  if (!report.sources.empty() || failures.empty()) {
    fmt::print("{}", flags.json ? report.Json() + "\n" : report.Text());
  }
  if (flags.budget && report.Total() > *flags.budget) {
    failures.push_back(
        fmt::format("{} is {} over the budget of {}", Counted(report.Total(), "token"),
                    Thousands(report.Total() - *flags.budget), Thousands(*flags.budget)));
  }
  if (failures.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(Join(failures, "\n"));
}

void Define(Command tools) {
  Command command = tools.Subcommand("audit", "Count what tool definitions cost in tokens");
  auto& flags = command.State<Flags>();
  command
      .Flag(
          "SOURCE", flags.paths,
          "A request body, tools/list result or array of definitions (- for standard input); a "
          "skills folder; or a plugin's folder or a client's MCP config, whose servers are started")
      .ValueName("");
  command.Flag("--plugin", flags.plugins, "A plugin's built module, which Node runs")
      .ValueName("FILE.js");
  command.Flag("--mcp", flags.mcp_commands, "A shell command that starts an MCP server")
      .ValueName("COMMAND");
  command.Flag("--mcp-url", flags.mcp_urls, "An MCP server's endpoint").ValueName("URL");
  command.Flag("--header", flags.headers, "A header for --mcp-url")
      .ValueName("'NAME: VALUE'")
      .FromEnvironment("SECATEUR_MCP_HEADER");
  command.Flag("--agent", flags.agent, "The tools that this host's agent last saw");
  command.Flag("--timeout", flags.timeout, "For each server or plugin").ValueName("SECONDS");
  command.Flag("--count-with", flags.count_with, "Also ask Anthropic, with ANTHROPIC_API_KEY")
      .ValueName("MODEL");
  command.Flag("--budget", flags.budget, "Fail if the total is above N tokens").ValueName("N");
  command.Flag("--baseline", flags.baseline, "Show what grew since an earlier --json")
      .ValueName("OLD.json");
  command.Flag("--keep", flags.keep, "Tools that are large on purpose, and need no advice")
      .ValueName("A,B");
  command.Flag("--diff", flags.diff, "Show how each schema would be shortened");
  command.Flag("--json", flags.json, "Print JSON");
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur tools audit --plugin dist/index.js skills/ --budget 6000");
  command.OnRun([&] { return Run(flags, api); });
}

const Registration kAudit("tools", "", Define);

}  // namespace
}  // namespace secateur::cli
