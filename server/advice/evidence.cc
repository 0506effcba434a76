#include "server/advice/evidence.h"

#include <algorithm>
#include <array>
#include <bit>

#include "common/ledger/wire.h"
#include "server/advice/shared_cache.h"

namespace secateur::tools {
namespace {

using v1::ToolRow;

constexpr int64_t kSecondsPerDay = 86400;
constexpr size_t kWordBits = 64;
// Far above any real host's figure, and low enough that no sum over a fleet overflows.
constexpr int64_t kMaxFigure = 500'000'000'000;

// A ToolRow that borrows its text. Parsing a fleet's rows into messages would take most of the time
// of a request for advice.
struct RowView {
  explicit RowView(std::string_view row) {
    ledger::wire::Reader reader(row);
    while (reader.Next()) {
      const uint64_t field = reader.field();
      if (field == ToolRow::kToolFieldNumber) {
        tool = reader.message();
      } else if (field == ToolRow::kClientFieldNumber) {
        client = reader.message();
      } else if (field == ToolRow::kToolNamespaceFieldNumber) {
        space = reader.message();
      } else if (field < figures.size()) {
        figures[field] = std::clamp<int64_t>(reader.number(), 0, kMaxFigure);
      }
    }
    ok = reader.ok();
  }

  int64_t operator[](int field) const { return figures[field]; }

  ToolUse Use() const {
    const RowView& row = *this;
    const int64_t removed = row[ToolRow::kRemovedConversationsFieldNumber];
    const int64_t projected = row[ToolRow::kProjectedLoadMicrosFieldNumber];
    return {.conversations = row[ToolRow::kConversationsFieldNumber] - removed,
            .removed_conversations = removed,
            .deferred_conversations = row[ToolRow::kDeferredConversationsFieldNumber],
            .loader_conversations = row[ToolRow::kLoaderConversationsFieldNumber],
            .calls = row[ToolRow::kCallsFieldNumber],
            .loads = row[ToolRow::kLoadsFieldNumber],
            .unloaded_calls = row[ToolRow::kUnloadedCallsFieldNumber],
            .cost_micros = row[ToolRow::kCostMicrosFieldNumber],
            .equivalent_micros = row[ToolRow::kEquivalentCostMicrosFieldNumber],
            .avoided_micros = row[ToolRow::kAvoidedMicrosFieldNumber],
            .load_micros = row[ToolRow::kLoadMicrosFieldNumber] + projected,
            .projected_load_micros = projected,
            .shared_tool_micros = row[ToolRow::kSharedToolMicrosFieldNumber],
            .shared_prompt_micros = row[ToolRow::kSharedPromptMicrosFieldNumber]};
  }

  std::string_view tool;
  std::string_view client;
  std::optional<std::string_view> space;
  // By field number.
  std::array<int64_t, ToolRow::kSharedGloballyFieldNumber + 1> figures{};
  bool ok = false;
};

void Describe(const RowView& row, Offer& offer) {
  if (!offer.space && row.space) offer.space = *row.space;
  offer.bytes = std::max(offer.bytes, row[ToolRow::kBytesFieldNumber]);
  offer.tokens = std::max(offer.tokens, row[ToolRow::kTokensFieldNumber]);
  offer.catalogue_tokens =
      std::max(offer.catalogue_tokens, row[ToolRow::kCatalogueTokensFieldNumber]);
  offer.schema_tokens = std::max(offer.schema_tokens, row[ToolRow::kSchemaTokensFieldNumber]);
  offer.shared_globally = offer.shared_globally || row[ToolRow::kSharedGloballyFieldNumber] > 0;
}

}  // namespace

ToolUse& ToolUse::operator+=(const ToolUse& other) {
  conversations += other.conversations;
  removed_conversations += other.removed_conversations;
  deferred_conversations += other.deferred_conversations;
  loader_conversations += other.loader_conversations;
  calls += other.calls;
  loads += other.loads;
  unloaded_calls += other.unloaded_calls;
  cost_micros += other.cost_micros;
  equivalent_micros += other.equivalent_micros;
  avoided_micros += other.avoided_micros;
  load_micros += other.load_micros;
  projected_load_micros += other.projected_load_micros;
  shared_tool_micros += other.shared_tool_micros;
  shared_prompt_micros += other.shared_prompt_micros;
  return *this;
}

void HostSet::Insert(size_t place) {
  if (place / kWordBits >= bits_.size()) bits_.resize(place / kWordBits + 1);
  bits_[place / kWordBits] |= uint64_t{1} << place % kWordBits;
}

HostSet& HostSet::operator+=(const HostSet& other) {
  if (other.bits_.size() > bits_.size()) bits_.resize(other.bits_.size());
  for (size_t i = 0; i < other.bits_.size(); ++i) bits_[i] |= other.bits_[i];
  return *this;
}

int64_t HostSet::size() const {
  int64_t count = 0;
  for (const uint64_t word : bits_) count += std::popcount(word);
  return count;
}

GroupUse& GroupUse::operator+=(const GroupUse& other) {
  ToolUse::operator+=(other);
  hosts += other.hosts;
  calling_hosts += other.calling_hosts;
  edit = std::max(edit, other.edit);
  return *this;
}

void GroupUse::AddSibling(const GroupUse& other) {
  const ToolUse before = static_cast<const ToolUse&>(*this);
  *this += other;
  for (const auto count : {&ToolUse::conversations, &ToolUse::removed_conversations,
                           &ToolUse::deferred_conversations, &ToolUse::loader_conversations}) {
    this->*count = std::max(before.*count, other.*count);
  }
}

int64_t Evidence::Days(int64_t now) const {
  return std::max<int64_t>(now / kSecondsPerDay - first_day / kSecondsPerDay + 1, 1);
}

void EvidenceBuilder::AddGroup(Labels labels, std::span<const int64_t> hosts) {
  for (size_t place = 0; place < hosts.size(); ++place) {
    members_[hosts[place]] = {.group = evidence_.groups.size(), .place = place};
  }
  evidence_.groups.push_back(std::move(labels));
}

std::vector<int64_t> EvidenceBuilder::Hosts() const {
  std::vector<int64_t> hosts;
  hosts.reserve(members_.size());
  for (const auto& [host, member] : members_) hosts.push_back(host);
  std::ranges::sort(hosts);
  return hosts;
}

Offer& EvidenceBuilder::OfferOf(Name name) {
  if (last_ != nullptr && last_->next != nullptr && last_->next->name == name) {
    return *(last_ = last_->next)->offer;
  }
  auto found = known_.find(name);
  if (found == known_.end()) {
    auto& [tool, offers] = *evidence_.tools.try_emplace(std::string(name.first)).first;
    auto& [client, offer] = *offers.try_emplace(std::string(name.second)).first;
    const Name kept(tool, client);
    found = known_.try_emplace(kept, Known{.name = kept, .offer = &offer}).first;
  }
  if (last_ != nullptr) last_->next = &found->second;
  return *(last_ = &found->second)->offer;
}

absl::Status EvidenceBuilder::Add(int64_t host, std::string_view report) {
  Member& member = members_.at(host);
  ledger::wire::Reader rows(report);
  bool ok = true;
  while (ok && rows.Next()) {
    if (rows.field() != v1::Report::kToolsFieldNumber) continue;
    const RowView row(rows.message());
    ok = row.ok;
    if (!std::exchange(member.has_reported, true)) ++evidence_.hosts;
    evidence_.first_day = std::min(evidence_.first_day, row[ToolRow::kDayFieldNumber]);
    Offer& offer = OfferOf({row.tool, row.client});
    Describe(row, offer);
    const ToolUse use = row.Use();
    GroupUse& sum = offer.by_group[member.group];
    sum.ToolUse::operator+=(use);
    if (use.conversations > 0) sum.hosts.Insert(member.place);
    if (use.calls > 0) sum.calling_hosts.Insert(member.place);
  }
  return ok && rows.ok() ? absl::OkStatus() : absl::DataLossError("unreadable tool rows");
}

Evidence EvidenceBuilder::Finish() && {
  ShareWritesWithinOrganisation(evidence_);
  return std::move(evidence_);
}

}  // namespace secateur::tools
