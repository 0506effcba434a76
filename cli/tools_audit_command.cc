#include <cstdlib>
#include <filesystem>

#include "cli/audit/count_tokens.h"
#include "cli/audit/mcp.h"
#include "cli/audit/report.h"
#include "cli/local_api/local_api.h"
#include "common/base/files.h"
#include "common/base/numbers.h"
#include "common/base/text.h"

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

// Collects the sources. One that fails does not hide what the others cost.
class Gatherer {
 public:
  explicit Gatherer(absl::Duration timeout) : timeout_(timeout) {}

  void Add(absl::StatusOr<audit::Source> source) {
    if (source.ok()) sources.push_back(*std::move(source));
    Note(source.status());
  }

  void Note(const absl::Status& status) {
    if (!status.ok()) failures.emplace_back(Message(status));
  }

  absl::Status AddPath(const std::string& path) {
    std::error_code unknown;
    if (std::filesystem::is_directory(path, unknown) || Lowercase(path).ends_with(".md")) {
      Add(audit::ReadSkills(path));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const std::string saved, ReadFile(path == "-" ? "/dev/stdin" : path));
    const std::string_view text = WithoutByteOrderMark(saved);
    json::Document document;
    const json::Value root = document.Parse(text);
    audit::Source source{.name = path};
    const absl::Status as_tools = audit::AddTools(root, source.tools);
    if (as_tools.ok()) {
      Add(std::move(source));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const auto servers, audit::ParseMcpConfig(text, path));
    if (!servers && !root)
      return Invalid(
          "{}: has no MCP servers, and tool definitions must be JSON with no comments or trailing "
          "commas",
          path);
    if (!servers) return Within(path, as_tools);
    for (const audit::McpServer& server : *servers) {
      fmt::print(stderr, "Asking MCP server {} for its tools\n", Printable(server.name));
      Add(audit::ListMcpTools(server, timeout_));
    }
    return absl::OkStatus();
  }

  absl::Status AddAgent(const LocalApi& api) {
    ASSIGN_OR_RETURN(const std::string text, api.Fetch("/v1/manifests"));
    json::Document document;
    const json::Value manifests = document.Parse(text)["manifests"];
    if (manifests.Size() == 0) {
      return absl::NotFoundError("the agent has seen no tools since it started; send a request");
    }
    for (const json::Value manifest : manifests.Elements()) {
      audit::Source source{.name = manifest["client"].String() + ", as the agent last saw it"};
      RETURN_IF_ERROR(audit::AddTools(manifest, source.tools));
      // Only the agent's names still tell each tool's namespace.
      if (manifest["names"].Size() == source.tools.size()) {
        auto tool = source.tools.begin();
        for (const json::Value name : manifest["names"].Elements()) (tool++)->name = name.String();
      }
      Add(std::move(source));
    }
    return absl::OkStatus();
  }

  std::vector<audit::Source> sources;
  std::vector<std::string> failures;

 private:
  absl::Duration timeout_;
};

absl::StatusOr<Gatherer> Gather(const Flags& flags, const LocalApi& api) {
  http::Headers headers;
  for (const std::string& header : flags.headers) {
    const size_t colon = header.find(':');
    if (colon == std::string::npos) return Invalid("--header is written as 'Name: value'");
    headers.emplace_back(header.substr(0, colon), Trim(header.substr(colon + 1)));
  }
  const absl::Duration timeout = absl::Seconds(flags.timeout);
  Gatherer gatherer(timeout);
  for (const std::string& path : flags.paths) gatherer.Note(gatherer.AddPath(path));
  for (const std::string& file : flags.plugins) gatherer.Add(audit::ListPluginTools(file, timeout));
  for (const std::string& command : flags.mcp_commands) {
    // Reports get committed as baselines, and a command line or a query may hold a key.
    const std::string name = fmt::format("--mcp {}", &command - flags.mcp_commands.data() + 1);
    gatherer.Add(audit::ListMcpTools({name, {{"/bin/sh", "-c", command}}}, timeout));
  }
  for (const std::string& url : flags.mcp_urls) {
    const std::string name = fmt::format("--mcp-url {}", &url - flags.mcp_urls.data() + 1);
    gatherer.Add(audit::ListMcpTools({.name = name, .url = url, .headers = headers}, timeout));
  }
  if (flags.agent) gatherer.Note(gatherer.AddAgent(api));
  return gatherer;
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
  ASSIGN_OR_RETURN(Gatherer gathered, Gather(flags, api));
  audit::Report report{.model = flags.count_with, .diff = flags.diff};
  for (const audit::Source& source : gathered.sources) {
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
  if (!report.sources.empty() || gathered.failures.empty()) {
    fmt::print("{}", flags.json ? report.Json() + "\n" : report.Text());
  }
  if (flags.budget && report.Total() > *flags.budget) {
    gathered.failures.push_back(
        fmt::format("{} is {} over the budget of {}", Counted(report.Total(), "token"),
                    Thousands(report.Total() - *flags.budget), Thousands(*flags.budget)));
  }
  if (gathered.failures.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(Join(gathered.failures, "\n"));
}

void Define(Command tools) {
  Command command = tools.Subcommand("audit", "Count what tool definitions cost in tokens");
  auto& flags = command.State<Flags>();
  command
      .Flag("SOURCE", flags.paths,
            "A request body, tools/list result or array of definitions (- for standard input); a "
            "skills folder; or a client's MCP config, whose servers are started")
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
  command.Flag("--keep", flags.keep, "Tools that are expensive on purpose").ValueName("A,B");
  command.Flag("--diff", flags.diff, "Show the rewrites");
  command.Flag("--json", flags.json, "Print JSON");
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur tools audit --plugin dist/index.js skills/ --budget 6000");
  command.OnRun([&] { return Run(flags, api); });
}

const Registration kAudit("tools", "", Define);

}  // namespace
}  // namespace secateur::cli
