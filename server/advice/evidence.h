#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "common/rules/selector.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::tools {

// What some hosts saw of a tool. The fields are those of ToolRow.
struct ToolUse {
  static ToolUse Of(const v1::ToolRow& row);

  // In which the model could call it; silence in the others says nothing.
  int64_t conversations = 0;
  int64_t removed_conversations = 0;
  int64_t deferred_conversations = 0;
  int64_t loader_conversations = 0;
  int64_t calls = 0;
  int64_t loads = 0;
  int64_t unloaded_calls = 0;
  int64_t cost_micros = 0;
  int64_t equivalent_micros = 0;
  int64_t avoided_micros = 0;
  // Real and projected together.
  int64_t load_micros = 0;

  ToolUse& operator+=(const ToolUse& other);
  // The same for another tool of the same conversations, which are counted once.
  void AddSibling(const ToolUse& other);
};

// A map from a host to its use of a tool. The entries lie side by side, because the advisor passes
// over each tool's many times.
class UseByHost {
 public:
  // Valid until another host is added.
  ToolUse& operator[](int64_t host) {
    const auto [place, added] = places_.try_emplace(host, entries_.size());
    if (added) entries_.emplace_back(host, ToolUse());
    return entries_[place->second].second;
  }

  void Reserve(size_t hosts) {
    entries_.reserve(hosts);
    places_.reserve(hosts);
  }

  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::vector<std::pair<int64_t, ToolUse>> entries_;
  absl::flat_hash_map<int64_t, size_t> places_;
};

// One tool of one client.
struct Offer {
  // Unset if no agent has told it.
  std::optional<std::string> space;
  int64_t bytes = 0;
  int64_t tokens = 0;
  int64_t catalogue_tokens = 0;
  int64_t schema_tokens = 0;
  UseByHost by_host;
};

// From the ledger, for one client.
struct ClientSpend {
  v1::Counts all;
  // The rows of those two causes of waste.
  v1::Counts no_breakpoints;
  v1::Counts expired;
};

// What some hosts have reported over some days, added up. Hosts go by number.
struct Evidence {
  // `host` is among `hosts`.
  void Add(int64_t host, const v1::ToolRow& row);

  std::unordered_map<int64_t, Labels> hosts;
  // By the tool's name, then by client.
  std::unordered_map<std::string, std::map<std::string, Offer>> tools;
  // By client.
  std::map<std::string, ClientSpend> spend;
  // Unix seconds.
  int64_t first_day = INT64_MAX;
};

}  // namespace secateur::tools
