#include "common/json/scratch.h"

#include <vector>

namespace secateur::json {
namespace {

// The buffers of a rare, huge text are not worth keeping.
constexpr size_t kLargestKept = 8 << 20;

thread_local std::vector<std::unique_ptr<Document>> idle;

}  // namespace

Scratch::Scratch() {
  if (idle.empty()) {
    document_ = std::make_unique<Document>();
    return;
  }
  document_ = std::move(idle.back());
  idle.pop_back();
}

Scratch::~Scratch() {
  if (document_->capacity() <= kLargestKept) idle.push_back(std::move(document_));
}

}  // namespace secateur::json
