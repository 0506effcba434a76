#include "agent/edit/plan.h"

#include <algorithm>
#include <set>

#include "agent/edit/catalogue.h"
#include "agent/edit/splice.h"
#include "common/base/hash.h"
#include "common/rules/catalog.h"
#include "common/rules/protected_tools.h"
#include "common/schema/compact.h"

namespace secateur::agent {
namespace {

using rules::Action;

// Anthropic's limit.
constexpr size_t kMostDeferred = 10'000;
constexpr size_t kLargestArrayKept = 1 << 20;

// Works out one plan, in the order of its methods.
class PlanBuilder {
 public:
  PlanBuilder(const Request& request, const Dialect& dialect, const EditSpec& spec)
      : request_(request),
        dialect_(dialect),
        spec_(spec),
        plan_{.placements = std::vector(request.tools.size(), Placement::kStays)} {}

  Plan Build() && {
    Judge();
    WriteCatalogue();
    Place();
    if (spec_.needs_a_tool) KeepATool();
    Summarise();
    WriteArray();
    return std::move(plan_);
  }

 private:
  struct Judged {
    rules::ToolId id;
    // With the action that is really taken.
    rules::Verdict verdict;
    bool is_load_tools = false;
    bool loaded = false;
  };

  static void OnlyCompact(rules::Verdict& verdict) {
    verdict.action = verdict.compacted_by != nullptr ? Action::kCompact : Action::kKeep;
    verdict.list = verdict.compacted_by;
  }

  void Judge() {
    const rules::Judge judge(spec_.lists->lists.lists(), {.modes = rules::Modes::kAllEnforced});
    for (const Tool& tool : request_.tools) {
      Judged& judged = tools_.emplace_back(Judged{tool.name.Id()});
      judged.is_load_tools = IsLoadTools(tool, judged.id);
      if (tool.fixed || tool.deferred) continue;
      rules::Verdict& verdict = judged.verdict = judge.Of(judged.id);
      if (verdict.action == Action::kDefer) {
        const bool deferrable = !tool.built_in && !tool.called_from_code;
        plan_.could_defer |= deferrable && spec_.loading == Loading::kNone;
        if (!deferrable || spec_.loading == Loading::kNone) OnlyCompact(verdict);
      }
      if (verdict.action >= Action::kDefer && HasTool(spec_.spared, judged.id)) {
        plan_.spared.push_back(judged.id.full());
        OnlyCompact(verdict);
      }
    }
  }

  // Gives up deferring where the catalogue would be no shorter than the tools.
  void WriteCatalogue() {
    std::vector<const Tool*> deferred;
    size_t bytes = 0;
    for (size_t i = 0; i < tools_.size(); ++i) {
      if (tools_[i].verdict.action != Action::kDefer) continue;
      deferred.push_back(&request_.tools[i]);
      bytes += request_.tools[i].entry.Raw().size();
    }
    if (deferred.empty()) return;
    const std::string lines = Catalogue(deferred);
    const bool searches = rules::IsToolSearch(spec_.loader);
    const auto search = std::ranges::find(tools_, spec_.loader, &Judged::id);
    cut_.added = searches ? ToolSearchAddition(lines)
                          : LoadToolsEntry(request_, dialect_, spec_.loader, lines);
    const size_t at = search - tools_.begin();
    const bool has_place =
        searches ? search != tools_.end() && request_.tools[at].entry["description"].IsString()
                 : request_.front != Request::kRoot;
    if (!has_place || cut_.added.size() >= bytes || deferred.size() > kMostDeferred) {
      cut_.added.clear();
      for (Judged& tool : tools_) {
        if (tool.verdict.action == Action::kDefer) OnlyCompact(tool.verdict);
      }
      return;
    }

    plan_.loading = cut_.loading = spec_.loading;
    for (const Tool* tool : deferred) {
      const size_t i = tool - request_.tools.data();
      const rules::ToolId& id = tools_[i].id;
      plan_.deferred.emplace(id.full(), i);
      if (id.space().empty()) continue;
      plan_.deferred.emplace(id.name(), i);
      plan_.deferred.emplace(std::string(id.space()).append(".").append(id.name()), i);
    }
    if (searches) {
      const json::Value entry = request_.tools[at].entry;
      const std::string_view description = entry["description"].Raw();
      json::Edits edits(entry.Raw());
      edits.ReplaceWithBorrowed(description.substr(description.size() - 1, 0), cut_.added);
      plan_.rewritten[at] = edits.Apply();
    } else {
      plan_.loader = cut_.added;
    }
    MarkLoaded();
  }

  // Empty for a tool of no MCP server.
  std::string ServerOf(const Judged& tool) const {
    if (!tool.id.space().empty()) return std::string(tool.id.space());
    return catalog::ServerGlob(spec_.loader == LoaderOf("opencode") ? "opencode" : "",
                               tool.id.full());
  }

  void MarkLoaded() {
    Load load{.names = spec_.loaded, .all = spec_.loaded_all};
    load.names.insert(load.names.end(), spec_.referenced.begin(), spec_.referenced.end());
    std::set<std::string> servers;
    for (const size_t i : ToolsLoadedBy(load, plan_)) {
      tools_[i].loaded = true;
      // Each load rewrites the cache, and a task that needs one tool of a server may need more.
      if (spec_.loading == Loading::kByRestoring) servers.insert(ServerOf(tools_[i]));
    }
    servers.erase("");
    if (servers.empty()) return;
    for (Judged& tool : tools_) {
      tool.loaded |= tool.verdict.action == Action::kDefer && servers.contains(ServerOf(tool));
    }
  }

  // Nullopt if the rewrites find nothing to do.
  std::optional<std::string> Compacted(const Tool& tool, const rules::Verdict& verdict) const {
    if (tool.built_in || verdict.compacted_by == nullptr) return std::nullopt;
    return schema::Compact(tool.entry.Raw(), {.enums = verdict.rewrites.enums,
                                              .patterns = verdict.rewrites.patterns,
                                              .schemas = verdict.rewrites.schemas,
                                              .constrained = tool.constrained,
                                              .version = spec_.lists->rewrite_version});
  }

  void Credit(size_t index, const v1::ToolList& list, Action action, std::string compacted = "") {
    cut_.tools.push_back({index, list.name(), list.revision(), action, std::move(compacted)});
  }

  bool IsCutLoader(const Judged& tool) const {
    if (!tool.is_load_tools) return false;
    if (tool.id == spec_.loader && !plan_.loader.empty()) return true;
    if (HasTool(spec_.spared, tool.id) || HasTool(spec_.referenced, tool.id)) return false;
    // With nothing to load, the served one is of no use. A program may have other uses for its own.
    return tool.id != spec_.loader ||
           (spec_.loading != Loading::kNone && rules::IsServedLoader(tool.id));
  }

  void Place() {
    for (size_t i = 0; i < tools_.size(); ++i) {
      const Judged& tool = tools_[i];
      const Action action = tool.verdict.action;
      if (action == Action::kRemove && !(tool.is_load_tools && IsCutLoader(tool))) {
        const bool referenced = HasTool(spec_.referenced, tool.id);
        plan_.placements[i] = referenced ? Placement::kHidden : Placement::kGoes;
        if (!referenced) Credit(i, *tool.verdict.list, action);
      } else if (IsCutLoader(tool)) {
        plan_.placements[i] = Placement::kGoes;
      } else if (action != Action::kKeep) {
        PlaceSent(i);
      }
    }
  }

  // A tool that is compacted or deferred.
  void PlaceSent(size_t i) {
    const Judged& tool = tools_[i];
    const bool deferred = tool.verdict.action == Action::kDefer;
    if (deferred && spec_.loading == Loading::kByReference) {
      plan_.placements[i] = Placement::kHidden;
    } else if (deferred && !(tool.loaded && spec_.loading == Loading::kByRestoring)) {
      plan_.placements[i] = Placement::kGoes;
    }
    const bool unseen = deferred && !tool.loaded;
    if (unseen) Credit(i, *tool.verdict.list, Action::kDefer);
    if (deferred && tool.loaded) cut_.loaded.push_back(i);
    if (unseen && plan_.placements[i] == Placement::kGoes) return;

    const std::optional<std::string> compacted = Compacted(request_.tools[i], tool.verdict);
    if (!compacted) return;
    if (!unseen) Credit(i, *tool.verdict.compacted_by, Action::kCompact, *compacted);
    plan_.rewritten[i] =
        plan_.placements[i] == Placement::kHidden ? Hidden(*compacted) : *compacted;
  }

  // Brings the first tool back if the plan would leave none in the prompt.
  void KeepATool() {
    if (!plan_.loader.empty()) return;
    std::optional<size_t> first;
    for (size_t i = 0; i < tools_.size(); ++i) {
      if (request_.tools[i].family != Family::kMain) continue;
      if (InPrompt(request_.tools[i], plan_.placements[i])) return;
      const bool better = !first || (tools_[*first].is_load_tools && !tools_[i].is_load_tools);
      if (plan_.placements[i] != Placement::kStays && better) first = i;
    }
    if (!first) return;
    plan_.placements[*first] = Placement::kStays;
    plan_.spared.push_back(tools_[*first].id.full());
    std::erase_if(cut_.tools, [&](const CutTool& tool) { return tool.index == *first; });
  }

  std::string_view AsSent(size_t i) const {
    const auto rewritten = plan_.rewritten.find(i);
    return rewritten != plan_.rewritten.end() ? rewritten->second : request_.tools[i].entry.Raw();
  }

  void Summarise() {
    std::ranges::sort(plan_.spared);
    bool edits = !plan_.rewritten.empty() || !plan_.loader.empty();
    bool listed = edits;
    uint64_t prefix = plan_.loader.empty() ? 0 : Hash(plan_.loader);
    for (size_t i = 0; i < tools_.size(); ++i) {
      if (InPrompt(request_.tools[i], plan_.placements[i])) prefix = Mix(prefix, Hash(AsSent(i)));
      if (plan_.placements[i] == Placement::kStays) continue;
      edits = true;
      listed |= tools_[i].verdict.action != Action::kKeep;
    }
    if (!edits) return;
    plan_.effect = cut_.hash = prefix | 1;
    for (const size_t i : cut_.loaded) plan_.effect = Mix(plan_.effect, Hash(AsSent(i))) | 1;
    if (listed) plan_.cut = std::make_shared<const Cut>(std::move(cut_));
  }

  void WriteArray() {
    if ((plan_.loading == Loading::kNone && plan_.rewritten.empty()) ||
        request_.tool_arrays.size() != 1 || EmptiesAFamily(request_, plan_)) {
      return;
    }
    const std::string_view array = request_.tool_arrays[0].Raw();
    if (array.size() > kLargestArrayKept) return;
    json::Edits edits(array);
    if (!SpliceTools(request_, plan_, edits)) plan_.array = edits.Apply();
  }

  const Request& request_;
  const Dialect& dialect_;
  const EditSpec& spec_;
  std::vector<Judged> tools_;
  Cut cut_;
  Plan plan_;
};

}  // namespace

uint64_t HashTools(const Request& request) {
  uint64_t hash = request.tools.size();
  // The same array means other tools under Chat's legacy key.
  if (hash > 0) hash = Mix(hash, static_cast<uint64_t>(request.tools[0].family));
  for (const json::Value array : request.tool_arrays) hash = Mix(hash, Hash(array.Raw()));
  return hash;
}

std::vector<OfferedTool> OfferedTools(const Request& request) {
  std::vector<OfferedTool> tools;
  tools.reserve(request.tools.size());
  for (const Tool& tool : request.tools) {
    rules::ToolId id = tool.name.Id();
    const bool ours = IsLoadTools(tool, id);
    tools.push_back({std::move(id), std::string(tool.entry.Raw()), tool.deferred, ours});
  }
  return tools;
}

Plan Decide(const Request& request, const Dialect& dialect, const EditSpec& spec) {
  return PlanBuilder(request, dialect, spec).Build();
}

std::vector<size_t> ToolsLoadedBy(const Load& load, const Plan& plan) {
  std::vector<size_t> tools;
  std::set<size_t> seen;
  const auto add = [&](size_t tool) {
    if (seen.insert(tool).second) tools.push_back(tool);
  };
  for (const std::string& name : load.names) {
    auto [named, end] = plan.deferred.equal_range(name);
    for (; named != end; ++named) add(named->second);
  }
  if (!load.all) return tools;
  for (const auto& [name, tool] : plan.deferred) add(tool);
  return tools;
}

}  // namespace secateur::agent
