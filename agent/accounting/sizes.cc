#include "agent/accounting/sizes.h"

#include <algorithm>
#include <optional>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "agent/edit/catalogue.h"
#include "common/base/hash.h"
#include "common/schema/compact.h"
#include "common/tokens/tokenizer.h"

namespace secateur::agent {
namespace {

constexpr size_t kMaxDefinitions = 20'000;
constexpr size_t kMaxToolsHeld = 50'000;
// What stands around the name and the summary in a catalogue's line.
constexpr int64_t kLineTokens = 3;

// A provider parses a definition, so the client's white space, escapes and cache marker are free.
std::optional<boost::json::value> Parse(std::string_view definition) {
  boost::system::error_code error;
  boost::json::parse_options options;
  options.max_depth = 256;
  boost::json::value parsed = boost::json::parse(definition, error, {}, options);
  if (error || !parsed.is_object()) return std::nullopt;
  parsed.get_object().stable_erase("cache_control");
  return parsed;
}

std::string AsParsed(std::string_view definition) {
  const std::optional<boost::json::value> parsed = Parse(definition);
  return parsed ? boost::json::serialize(*parsed) : std::string(definition);
}

// Some APIs wrap the declaration in one more object.
std::string_view DescriptionIn(const boost::json::object& tool, bool wrapped = true) {
  if (const boost::json::value* text = tool.if_contains("description"); text && text->is_string()) {
    return text->get_string();
  }
  for (const auto& member : tool) {
    if (wrapped && member.value().is_object())
      return DescriptionIn(member.value().get_object(), false);
  }
  return "";
}

DefinitionSize MeasureDefinition(std::string_view definition) {
  const tokens::Tokenizer& tokenizer = tokens::O200k();
  const std::optional<boost::json::value> parsed = Parse(definition);
  const std::string text = parsed ? boost::json::serialize(*parsed) : std::string(definition);
  DefinitionSize size{.hash = Hash(text), .tokens = tokenizer.Count(text)};
  if (!parsed) return size;
  size.summary_tokens = tokenizer.Count(FirstSentence(DescriptionIn(parsed->get_object())));
  const auto saved_by = [&](const std::optional<std::string>& shorter) {
    return shorter ? std::max<int64_t>(size.tokens - tokenizer.Count(AsParsed(*shorter)), 0) : 0;
  };
  const std::optional<std::string> compacted = schema::Compact(definition, {.schemas = true});
  size.schema_tokens = saved_by(compacted);
  if (compacted)
    size.unused_tokens = saved_by(schema::WithoutUnusedDefinitions(definition, *compacted));
  return size;
}

void AddShare(const CutTool& tool, Premise premise, int64_t tokens, CutSize& size) {
  const ledger::Lever lever = LeverOf(tool.action);
  auto share = std::ranges::find_if(size.shares, [&](const CutSize::Share& other) {
    return other.list == tool.list && other.revision == tool.revision && other.lever == lever &&
           other.premise == premise;
  });
  if (share == size.shares.end()) {
    share = size.shares.insert(share, {tool.list, tool.revision, lever, premise});
  }
  share->tokens += tokens;
  size.tokens += tokens;
}

uint64_t Address(const std::shared_ptr<const Cut>& cut) {
  return reinterpret_cast<uintptr_t>(cut.get());
}

}  // namespace

ledger::Lever LeverOf(rules::Action action) {
  if (action == rules::Action::kDefer) return ledger::Lever::kDefer;
  return action == rules::Action::kCompact ? ledger::Lever::kCompact : ledger::Lever::kRemove;
}

const size_t* ManifestSize::Find(const std::string& name) const {
  const auto known = by_name.find(name);
  return known == by_name.end() ? nullptr : &known->second;
}

bool CutSize::Removes(size_t tool) const { return std::ranges::binary_search(removed, tool); }

bool CutSize::Defers(size_t tool) const { return std::ranges::binary_search(deferred, tool); }

int64_t CutSize::TokensOn(Premise premise) const {
  int64_t sum = 0;
  for (const Share& share : shares) sum += share.premise == premise ? share.tokens : 0;
  return sum;
}

const CutSize::Share* CutSize::Deferrer() const {
  const auto first = std::ranges::find(shares, ledger::Lever::kDefer, &Share::lever);
  return first == shares.end() ? nullptr : &*first;
}

DefinitionSize Sizer::SizeOf(std::string_view definition) {
  if (definitions_.size() == kMaxDefinitions) definitions_.clear();
  const auto [known, added] = definitions_.try_emplace(Hash(definition));
  if (added) known->second = MeasureDefinition(definition);
  return known->second;
}

std::shared_ptr<const ManifestSize> Sizer::MeasureManifest(const Manifest& manifest) {
  std::shared_ptr<const ManifestSize>& known = manifests_[manifest.hash];
  if (known) return known;
  auto size = std::make_shared<ManifestSize>();
  for (const OfferedTool& tool : manifest.tools) {
    const DefinitionSize definition = SizeOf(tool.definition);
    const int64_t line =
        kLineTokens + tokens::O200k().Count(tool.id.full()) + definition.summary_tokens;
    size->by_name.emplace(tool.id.full(), size->tools.size());
    size->tools.push_back(
        {definition, tool.id, std::ssize(tool.definition), line, tool.deferred, tool.is_loader});
    // The edit makes up for a loader that comes and goes.
    if (tool.deferred || tool.is_loader) continue;
    size->ordered_hash = Mix(size->ordered_hash, definition.hash);
    size->set_hash += definition.hash;
  }
  return known = std::move(size);
}

CutSize Sizer::MeasureCut(const Cut& cut, const ManifestSize& manifest,
                          std::vector<DefinitionSize>& left) {
  CutSize size{.loaded = cut.loaded,
               .added_tokens = cut.added.empty() ? 0 : SizeOf(cut.added).tokens};
  for (const CutTool& tool : cut.tools) {
    const bool compacted = tool.action == rules::Action::kCompact;
    const DefinitionSize before = left.at(tool.index);
    const DefinitionSize stays = compacted ? SizeOf(tool.compacted) : DefinitionSize();
    const int64_t tokens = std::max<int64_t>(before.tokens - stays.tokens, 0);
    const int64_t unused =
        std::clamp<int64_t>(before.unused_tokens - stays.unused_tokens, 0, tokens);
    if (stays.tokens < before.tokens) left[tool.index] = stays;
    size.bytes += manifest.tools[tool.index].bytes - std::ssize(tool.compacted);

    const bool deferred = tool.action == rules::Action::kDefer;
    if (!compacted) (deferred ? size.deferred : size.removed).push_back(tool.index);
    const bool hidden = deferred && cut.loading == Loading::kByReference;
    AddShare(tool, hidden ? Premise::kHidesDeferred : Premise::kNone, tokens - unused, size);
    if (unused == 0) continue;
    AddShare(tool, hidden ? Premise::kBoth : Premise::kBillsUnusedDefinitions, unused, size);
  }
  for (auto* tools : {&size.removed, &size.deferred, &size.loaded}) std::ranges::sort(*tools);
  return size;
}

std::shared_ptr<const ToolSizes> Sizer::Measure(const RequestRecord& record) {
  if (!record.manifest) return nullptr;
  const uint64_t key =
      Mix(Mix(record.manifest->hash, Address(record.applied)), Address(record.projected));
  if (const auto known = measured_.find(key); known != measured_.end()) return known->second.sizes;
  if (tools_held_ > kMaxToolsHeld) {
    manifests_.clear();
    measured_.clear();
    tools_held_ = 0;
  }
  // An entry with few tools still takes the room of several.
  tools_held_ += record.manifest->tools.size() + 10;

  auto sizes = std::make_shared<ToolSizes>();
  sizes->manifest = MeasureManifest(*record.manifest);
  std::vector<DefinitionSize> left;
  for (const ManifestSize::Tool& tool : sizes->manifest->tools) {
    left.push_back(tool.deferred || tool.is_loader ? DefinitionSize() : DefinitionSize(tool));
  }
  if (record.applied) sizes->applied = MeasureCut(*record.applied, *sizes->manifest, left);
  sizes->sent_tokens = sizes->applied.added_tokens;
  for (const DefinitionSize& tool : left) {
    sizes->sent.push_back(tool.tokens);
    sizes->sent_tokens += tool.tokens;
    sizes->sent_unused_tokens += tool.unused_tokens;
  }
  if (record.projected) sizes->projected = MeasureCut(*record.projected, *sizes->manifest, left);
  measured_[key] = {record.applied, record.projected, sizes};
  return sizes;
}

const ManifestSize* Sizer::Find(uint64_t manifest_hash) const {
  const auto known = manifests_.find(manifest_hash);
  return known == manifests_.end() ? nullptr : known->second.get();
}

}  // namespace secateur::agent
