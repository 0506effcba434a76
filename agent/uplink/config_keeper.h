#pragma once

#include <functional>
#include <string>

#include <absl/status/status.h>

#include "secateur/v1/link.pb.h"

namespace secateur::agent {

// The last config that this agent accepted, kept on disk so that it can restart and serve while
// the server is away. Not thread-safe. Calls block.
class ConfigKeeper {
 public:
  using Apply = std::function<absl::Status(const v1::Config&)>;

  // Applies the config at `path`, if there is a sound one.
  ConfigKeeper(std::string path, Apply apply);

  // Applies as much of `config` as this version knows. If that fails, the last one stays in force,
  // under the new one's halt.
  void Offer(v1::Config config);

  // The fields about config: the ACK or the NACK.
  const v1::Heartbeat& verdict() const { return verdict_; }

  // Of the pricing that was last offered, which the server does not send again.
  const std::string& pricing_version() const { return pricing_version_; }

 private:
  absl::Status Accept(const v1::Config& offered);
  void Save();

  const std::string path_;
  const Apply apply_;
  // With its unknown fields, which an upgraded agent will understand.
  v1::Config running_;
  v1::Heartbeat verdict_;
  std::string pricing_version_;
  v1::Pricing pricing_;
};

}  // namespace secateur::agent
