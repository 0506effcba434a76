#pragma once

#include <memory>

#include "common/json/document.h"

namespace secateur::json {

// Borrows one of this thread's documents, whose buffers are warm from the last use.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  Document* operator->() const { return document_.get(); }

 private:
  std::unique_ptr<Document> document_;
};

}  // namespace secateur::json
