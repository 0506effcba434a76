#include "agent/pipeline/census.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/rules/lists.h"

namespace secateur::agent {
namespace {

constexpr size_t kMostManifests = 8;
constexpr size_t kLargestManifest = 2 << 20;
constexpr size_t kMostNames = 5000;
constexpr size_t kMostStale = 100;

}  // namespace

void Census::Count(std::string_view client, std::string_view dialect,
                   const std::shared_ptr<const Offer>& offer) {
  const std::lock_guard lock(mutex_);
  ++requests_[client];
  if (offer == nullptr || offer->bytes > kLargestManifest) return;
  if (const auto seen = std::ranges::find(recent_, offer, &Seen::offer); seen != recent_.end()) {
    std::rotate(recent_.begin(), seen, seen + 1);
    return;
  }
  recent_.push_front({client, dialect, offer});
  if (recent_.size() > kMostManifests) recent_.pop_back();
  if (!counted_.insert(offer->manifest.hash).second) return;
  if (counted_.size() > kMostNames) counted_.clear();
  for (const OfferedTool& tool : offer->manifest.tools) {
    if (names_.size() < kMostNames && tool.id.full().size() <= rules::kMaxEntryBytes) {
      names_.insert(tool.id);
    }
  }
}

void Census::NoteWayIn(const RequestHead& head) {
  if (head.host != "api.anthropic.com" && head.host != "api.openai.com" &&
      head.host != "chatgpt.com" && head.host != "generativelanguage.googleapis.com") {
    return;
  }
  const std::string_view user_agent = FindHeader(head.headers, "user-agent");
  const std::string_view client = rules::FamilyOf(rules::ClientOf(user_agent));
  // A program on the Claude Agent SDK calls itself Claude Code, and is meant to have a base URL.
  if ((client != "claude-code" && client != "codex" && client != "gemini-cli" &&
       client != "opencode") ||
      user_agent.find("agent-sdk") != std::string_view::npos) {
    return;
  }
  const std::lock_guard lock(mutex_);
  if (head.by_web_proxy) {
    on_base_url_.erase(client);
  } else {
    on_base_url_.insert(client);
  }
}

std::set<std::string_view> Census::OnNeedlessBaseUrl() const {
  const std::lock_guard lock(mutex_);
  return on_base_url_;
}

size_t Census::NameCount() const {
  const std::lock_guard lock(mutex_);
  return names_.size();
}

std::map<std::string_view, int64_t> Census::RequestsByClient() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

std::vector<Census::Seen> Census::Manifests() const {
  const std::lock_guard lock(mutex_);
  return {recent_.begin(), recent_.end()};
}

std::vector<Census::StaleName> Census::Stale(const v1::ListSet& lists) const {
  std::unique_lock lock(mutex_);
  const std::vector<rules::ToolId> tools(names_.begin(), names_.end());
  lock.unlock();
  std::vector<std::string> names;
  for (const rules::ToolId& tool : tools) names.push_back(tool.full());

  std::vector<StaleName> stale;
  // Past the limit, a name that is not here may well have been offered.
  if (names.empty() || names.size() == kMostNames) return stale;
  for (const v1::ToolList& list : lists.lists()) {
    for (const std::string& entry : list.remove()) {
      if (stale.size() == kMostStale || std::ranges::binary_search(names, entry) ||
          rules::MatchesAny(entry, tools)) {
        continue;
      }
      stale.push_back({list.name(), entry, Nearest(entry, names).value_or("")});
    }
  }
  return stale;
}

}  // namespace secateur::agent
