#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "cli/framework/command.h"
#include "common/base/status.h"
#include "common/protos/protojson.h"

namespace secateur::cli {

// The local API of this host's agent.
class LocalApi {
 public:
  // Declares --api, which SECATEUR_API also sets. The result lasts as long as `command`.
  static LocalApi& Of(Command command);

  // HOST:PORT, or a URL. Empty is the default address.
  explicit LocalApi(std::string address = "") : address_(std::move(address)) {}

  // Whether the user gave an address.
  bool named() const { return !address_.empty(); }
  // With no slash at the end.
  std::string Url() const;

  // The body of a 200. `target` is a path and its query. UNAVAILABLE if no agent answers.
  absl::StatusOr<std::string> Fetch(const std::string& target,
                                    const std::string& method = "GET") const;

  // Has this host's agent, if the user runs one, send its figures to its server now. A failure only
  // leaves them a few seconds behind.
  void Flush() const;

  template <typename Answer>
  absl::StatusOr<Answer> Call(const std::string& target, const std::string& method = "GET") const {
    ASSIGN_OR_RETURN(const std::string json, Fetch(target, method));
    Answer answer;
    RETURN_IF_ERROR(Within(Url() + " is not an agent of this version", FromJson(json, answer)));
    return answer;
  }

 private:
  std::string address_;
};

}  // namespace secateur::cli
