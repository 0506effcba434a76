#pragma once

#include <string>

#include "cli/context/context.h"
#include "common/base/status.h"
#include "common/protos/protojson.h"

namespace google::protobuf {
class Timestamp;
}

namespace secateur::cli {

// --context and --json: the flags of a command that asks the server and prints its answer.
class Operator {
 public:
  // The result lasts until the command has run. Declare gives the flags to a subcommand too.
  static Operator& Of(Command command);
  void Declare(Command command);

  const Context& context() const { return context_; }

  // As JSON, or by `print`.
  template <typename Response>
  void Show(const Response& response, auto print) const {
    json_ ? fmt::print("{}\n", ToJson(response)) : static_cast<void>(print(response));
  }

  template <typename Response>
  absl::Status Ask(const google::protobuf::Message& request, auto print) const {
    ASSIGN_OR_RETURN(const Response response, context_.Call<Response>(request));
    Show(response, print);
    return absl::OkStatus();
  }

  // The same, with every page in one answer.
  template <typename Response, typename Request>
  absl::Status AskAll(Request request, auto print) const {
    ASSIGN_OR_RETURN(const rpc::Client client, context_.Connect());
    Response all;
    request.set_page_size(kPageSize);
    do {
      ASSIGN_OR_RETURN(const Response page, client.Call<Response>(request));
      all.MergeFrom(page);
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    all.clear_next_page_token();
    Show(all, print);
    return absl::OkStatus();
  }

 private:
  static constexpr int kPageSize = 10'000;

  Context context_;
  bool json_ = false;
};

// "2027-02-01 09:00:30", in this machine's zone.
std::string LocalTime(const google::protobuf::Timestamp& time);

}  // namespace secateur::cli
