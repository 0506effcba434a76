#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>
#include <absl/status/status.h>

#include "common/rules/selector.h"
#include "secateur/v1/ledger.pb.h"

// What hosts have reported of their tools. Advice depends on a host only through its labels, so the
// reports are added up by group: hosts that have the same labels and the same lists.
namespace secateur::tools {

// What some hosts saw of a tool. The fields are those of ToolRow.
struct ToolUse {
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
  // Real and projected together, and the projected part.
  int64_t load_micros = 0;
  int64_t projected_load_micros = 0;
  int64_t shared_tool_micros = 0;
  int64_t shared_prompt_micros = 0;

  ToolUse& operator+=(const ToolUse& other);
};

// Some of one group's hosts, by their places in it.
class HostSet {
 public:
  void Insert(size_t place);
  HostSet& operator+=(const HostSet& other);
  int64_t size() const;

 private:
  absl::InlinedVector<uint64_t, 2> bits_;
};

// What an edit does to a tool's definition.
enum class Edit : uint8_t { kNone, kRewritten, kLeftOut };

// What one group saw of a tool.
struct GroupUse : ToolUse {
  // Where the model saw it, and where it called it.
  HostSet hosts;
  HostSet calling_hosts;
  // By the planned lists; Coverer sets it.
  Edit edit = Edit::kNone;

  GroupUse& operator+=(const GroupUse& other);
  // The same for another tool of the same conversations, which are counted once.
  void AddSibling(const GroupUse& other);
};

// A map from a group to its use of a tool, in the order in which the groups were added.
class UseByGroup {
 public:
  // Valid until another group is added.
  GroupUse& operator[](size_t group) {
    const auto [place, added] = places_.try_emplace(group, entries_.size());
    if (added) entries_.emplace_back(group, GroupUse());
    return entries_[place->second].second;
  }
  bool contains(size_t group) const { return places_.contains(group); }

  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::vector<std::pair<size_t, GroupUse>> entries_;
  absl::flat_hash_map<size_t, size_t> places_;
};

// One tool of one client.
struct Offer {
  // Unset if no agent has told it.
  std::optional<std::string> space;
  int64_t bytes = 0;
  int64_t tokens = 0;
  int64_t catalogue_tokens = 0;
  int64_t schema_tokens = 0;
  // As in ToolRow.
  bool shared_globally = false;
  UseByGroup by_group;
};

// From the ledger, for one client.
struct ClientSpend {
  v1::Counts all;
  // The rows of those two causes of waste.
  v1::Counts no_breakpoints;
  v1::Counts expired;
};

// What some hosts have reported over some days, added up.
struct Evidence {
  // Each group's labels.
  std::vector<Labels> groups;
  // How many of their hosts have reported a tool.
  int64_t hosts = 0;
  // By the tool's name, then by client.
  std::unordered_map<std::string, std::map<std::string, Offer>> tools;
  // By client.
  std::map<std::string, ClientSpend> spend;
  // Unix seconds.
  int64_t first_day = INT64_MAX;

  // From the first day to that of `now`, in Unix seconds; at least 1.
  int64_t Days(int64_t now) const;
};

// Makes Evidence from stored reports. Hosts go by number.
class EvidenceBuilder {
 public:
  void AddGroup(Labels labels, std::span<const int64_t> hosts);
  // Those of all groups, in order.
  std::vector<int64_t> Hosts() const;

  // `report` is a serialised Report with only `tools`, of a host in some group.
  absl::Status Add(int64_t host, std::string_view report);

  Evidence Finish() &&;

 private:
  struct Member {
    size_t group = 0;
    size_t place = 0;
    bool has_reported = false;
  };

  // The tool and the client.
  using Name = std::pair<std::string_view, std::string_view>;

  struct Known {
    Name name;
    Offer* offer = nullptr;
    // The one that last came after it. Most hosts have their tools in the same order.
    Known* next = nullptr;
  };

  Offer& OfferOf(Name name);

  Evidence evidence_;
  absl::flat_hash_map<int64_t, Member> members_;
  absl::node_hash_map<Name, Known> known_;
  Known* last_ = nullptr;
};

}  // namespace secateur::tools
