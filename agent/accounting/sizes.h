#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/pipeline/record.h"
#include "common/ledger/causes.h"

// How large tools and edits are, in o200k tokens. Nothing here keeps a definition.
namespace secateur::agent {

struct DefinitionSize {
  // Of the definition as the provider reads it.
  uint64_t hash = 0;
  int64_t tokens = 0;
  // What `compact.schemas` takes out, and the part of that which is definitions nothing refers to.
  int64_t schema_tokens = 0;
  int64_t unused_tokens = 0;
  // Of its description's part of a catalogue.
  int64_t summary_tokens = 0;
};

struct ManifestSize {
  struct Tool : DefinitionSize {
    rules::ToolId id;
    int64_t bytes = 0;
    // Of its line in a catalogue.
    int64_t catalogue_tokens = 0;
    // By the client.
    bool deferred = false;
    bool is_loader = false;
  };

  std::vector<Tool> tools;
  // Into `tools`, by full name.
  std::unordered_map<std::string, size_t> by_name;
  // Of the tools that the client puts in the prompt: in their order, and in any order.
  uint64_t ordered_hash = 0;
  uint64_t set_hash = 0;

  // Null if it was not offered.
  const size_t* Find(const std::string& name) const;
};

// `action` is not kKeep.
ledger::Lever LeverOf(rules::Action action);

// What must be true of the provider for tokens that an edit took out to be a saving.
enum class Premise : uint8_t {
  kNone,
  // It does not bill a tool that is sent with `defer_loading`.
  kHidesDeferred,
  // It does bill the definitions in a schema that nothing refers to.
  kBillsUnusedDefinitions,
  // For such definitions in a tool that is sent with `defer_loading`.
  kBoth,
};

// What one edit takes out, and puts in.
struct CutSize {
  struct Share {
    std::string list;
    int64_t revision = 0;
    ledger::Lever lever = ledger::Lever::kRemove;
    Premise premise = Premise::kNone;
    int64_t tokens = 0;
  };

  int64_t tokens = 0;
  int64_t bytes = 0;
  // Into ManifestSize::tools, in order. A deferred tool moves to `loaded` once it is loaded.
  std::vector<size_t> removed;
  std::vector<size_t> deferred;
  std::vector<size_t> loaded;
  // The loader and the catalogue.
  int64_t added_tokens = 0;
  // The lists that get the saving.
  std::vector<Share> shares;

  bool Removes(size_t tool) const;
  bool Defers(size_t tool) const;
  int64_t TokensOn(Premise premise) const;
  // The first list that defers a tool which is not loaded yet; null if none does.
  const Share* Deferrer() const;
};

// The tools of a request, as offered and as sent.
struct ToolSizes {
  std::shared_ptr<const ManifestSize> manifest;
  CutSize applied;
  CutSize projected;
  // What each tool adds to the prompt that was sent. Their sum has `applied.added_tokens` besides.
  std::vector<int64_t> sent;
  int64_t sent_tokens = 0;
  // The part of that which is definitions nothing refers to.
  int64_t sent_unused_tokens = 0;
};

// Counts each definition, manifest and edit once, within a bound on memory. Not thread-safe.
class Sizer {
 public:
  // Null if the request has no manifest.
  std::shared_ptr<const ToolSizes> Measure(const RequestRecord& record);

  // Null unless that manifest was measured lately.
  const ManifestSize* Find(uint64_t manifest_hash) const;

 private:
  DefinitionSize SizeOf(std::string_view definition);
  std::shared_ptr<const ManifestSize> MeasureManifest(const Manifest& manifest);
  // Takes the cut out of `left`, which has each tool's size so far.
  CutSize MeasureCut(const Cut& cut, const ManifestSize& manifest,
                     std::vector<DefinitionSize>& left);

  std::unordered_map<uint64_t, DefinitionSize> definitions_;
  std::unordered_map<uint64_t, std::shared_ptr<const ManifestSize>> manifests_;
  // By the addresses of a record's cuts, which the entry keeps from being reused. Equal hashes
  // would not do: a later revision may send the same tools.
  struct Measured {
    std::shared_ptr<const Cut> applied;
    std::shared_ptr<const Cut> projected;
    std::shared_ptr<const ToolSizes> sizes;
  };
  std::unordered_map<uint64_t, Measured> measured_;
  size_t tools_held_ = 0;
};

}  // namespace secateur::agent
