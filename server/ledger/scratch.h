#pragma once

#include <google/protobuf/arena.h>

namespace secateur::server {

// Room for short-lived messages, whose many small parts would cost more to allocate than to use.
class Scratch {
 public:
  template <typename Message>
  Message& New() {
    return *Message::default_instance().New(&arena_);
  }

  // Gives up every message made so far.
  void Reuse() {
    if (++reuses_ % kReusesAReset == 0) arena_.Reset();
  }

 private:
  static constexpr unsigned kReusesAReset = 16;

  static google::protobuf::ArenaOptions LargeBlocks() {
    google::protobuf::ArenaOptions options;
    options.start_block_size = 16 << 10;
    options.max_block_size = 64 << 10;
    return options;
  }

  google::protobuf::Arena arena_{LargeBlocks()};
  unsigned reuses_ = 0;
};

}  // namespace secateur::server
