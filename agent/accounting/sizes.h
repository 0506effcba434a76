#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/pipeline/record.h"

// How large tools and edits are, in o200k tokens. Nothing here keeps a definition.
namespace secateur::agent {

struct ManifestSize {
  struct Tool {
    rules::ToolId id;
    int64_t bytes = 0;
    int64_t tokens = 0;
    bool deferred = false;
  };

  std::vector<Tool> tools;
  // Into `tools`.
  std::unordered_map<std::string, size_t> by_name;
};

// What one edit takes out.
struct CutSize {
  struct Share {
    std::string list;
    int64_t revision = 0;
    int64_t tokens = 0;
  };

  int64_t tokens = 0;
  int64_t bytes = 0;
  // Into ManifestSize::tools, in order. A compacted tool is not among them.
  std::vector<size_t> removed;
  // The lists that get the saving.
  std::vector<Share> shares;

  bool Removes(size_t tool) const;
};

// The tools of a request, as offered and as sent.
struct ToolSizes {
  std::shared_ptr<const ManifestSize> manifest;
  CutSize applied;
  CutSize projected;
  // What each tool adds to the prompt that was sent, and their sum.
  std::vector<int64_t> sent;
  int64_t sent_tokens = 0;
};

// Counts each definition, manifest and edit once, within a bound on memory. Not thread-safe.
class Sizer {
 public:
  // Null if the request has no manifest.
  std::shared_ptr<const ToolSizes> Measure(const RequestRecord& record);

  // Null unless that manifest was measured lately.
  const ManifestSize* Find(uint64_t manifest_hash) const;

 private:
  int64_t Tokens(std::string_view definition);
  std::shared_ptr<const ManifestSize> MeasureManifest(const Manifest& manifest);
  CutSize MeasureCut(const Cut& cut, const ManifestSize& manifest, std::vector<int64_t>& left);

  std::unordered_map<uint64_t, int64_t> definitions_;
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
