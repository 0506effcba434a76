#include "agent/accounting/sizes.h"

#include <algorithm>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "common/base/hash.h"
#include "common/tokens/tokenizer.h"

namespace secateur::agent {
namespace {

constexpr size_t kMaxDefinitions = 20'000;
constexpr size_t kMaxToolsHeld = 50'000;

// A provider parses a definition, so the client's white space, escapes and cache marker are free.
int64_t CountAsParsed(std::string_view definition) {
  boost::json::error_code error;
  boost::json::parse_options options;
  options.max_depth = 256;
  boost::json::value parsed = boost::json::parse(definition, error, {}, options);
  if (error || !parsed.is_object()) return tokens::O200k().Count(definition);
  parsed.get_object().stable_erase("cache_control");
  return tokens::O200k().Count(boost::json::serialize(parsed));
}

uint64_t Address(const std::shared_ptr<const Cut>& cut) {
  return reinterpret_cast<uintptr_t>(cut.get());
}

}  // namespace

bool CutSize::Removes(size_t tool) const { return std::ranges::binary_search(removed, tool); }

int64_t Sizer::Tokens(std::string_view definition) {
  if (definitions_.size() == kMaxDefinitions) definitions_.clear();
  const auto [known, added] = definitions_.try_emplace(Hash(definition));
  if (added) known->second = CountAsParsed(definition);
  return known->second;
}

std::shared_ptr<const ManifestSize> Sizer::MeasureManifest(const Manifest& manifest) {
  std::shared_ptr<const ManifestSize>& known = manifests_[manifest.hash];
  if (known) return known;
  auto size = std::make_shared<ManifestSize>();
  for (const OfferedTool& tool : manifest.tools) {
    size->by_name.emplace(tool.id.full(), size->tools.size());
    size->tools.push_back(
        {tool.id, std::ssize(tool.definition), Tokens(tool.definition), tool.deferred});
  }
  return known = std::move(size);
}

CutSize Sizer::MeasureCut(const Cut& cut, const ManifestSize& manifest,
                          std::vector<int64_t>& left) {
  CutSize size;
  for (const CutTool& tool : cut.tools) {
    const bool removed = tool.action == rules::Action::kRemove;
    const int64_t stays = removed ? 0 : Tokens(tool.compacted);
    const int64_t tokens = std::max<int64_t>(left.at(tool.index) - stays, 0);
    left[tool.index] -= tokens;
    size.tokens += tokens;
    size.bytes += manifest.tools[tool.index].bytes - std::ssize(tool.compacted);
    if (removed) size.removed.push_back(tool.index);
    auto share = std::ranges::find_if(size.shares, [&](const CutSize::Share& other) {
      return other.list == tool.list && other.revision == tool.revision;
    });
    if (share == size.shares.end()) share = size.shares.insert(share, {tool.list, tool.revision});
    share->tokens += tokens;
  }
  std::ranges::sort(size.removed);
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
  for (const ManifestSize::Tool& tool : sizes->manifest->tools) {
    sizes->sent.push_back(tool.deferred ? 0 : tool.tokens);
  }
  if (record.applied) sizes->applied = MeasureCut(*record.applied, *sizes->manifest, sizes->sent);
  if (record.projected) {
    std::vector<int64_t> left = sizes->sent;
    sizes->projected = MeasureCut(*record.projected, *sizes->manifest, left);
  }
  for (const int64_t tokens : sizes->sent) sizes->sent_tokens += tokens;
  measured_[key] = {record.applied, record.projected, sizes};
  return sizes;
}

const ManifestSize* Sizer::Find(uint64_t manifest_hash) const {
  const auto known = manifests_.find(manifest_hash);
  return known == manifests_.end() ? nullptr : known->second.get();
}

}  // namespace secateur::agent
