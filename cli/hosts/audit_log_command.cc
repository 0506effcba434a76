#include "cli/context/operator.h"
#include "cli/output/table.h"
#include "secateur/v1/admin_access.pb.h"

namespace secateur::cli {
namespace {

constexpr int64_t kDefaultLimit = 50;
constexpr int64_t kMaxLimit = 10'000;

void Print(const v1::ListAuditEntriesResponse& response) {
  Table table({{"TIME"}, {"ACTOR"}, {"ACTION"}, {"SUBJECT"}, {"DETAIL"}});
  for (const v1::AuditEntry& entry : response.entries()) {
    table.AddRow(
        {LocalTime(entry.time()), entry.actor(), entry.action(), entry.subject(), entry.detail()});
  }
  fmt::print("{}", response.entries().empty() ? "No entry matches.\n" : table.Text());
  if (!response.next_page_token().empty()) fmt::print("There are older entries; add --all.\n");
}

struct Flags {
  v1::ListAuditEntriesRequest request;
  int64_t limit = kDefaultLimit;
  bool all = false;
};

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("--limit", flags.limit, "How many entries, newest first").ValueName("N");
  command.Flag("--all", flags.all, "Every entry");
  command.Flag("--actor", *flags.request.mutable_actor(), "Only what this operator did")
      .ValueName("NAME");
  command
      .Flag("--action", *flags.request.mutable_action(), "Only these, such as list or host.revoke")
      .ValueName("PREFIX");
  command.Flag("--subject", *flags.request.mutable_subject(), "Only about this list, host or token")
      .ValueName("NAME");
  const Operator& server = Operator::Of(command);
  command.OnRun([&] {
    if (flags.all) return server.AskAll<v1::ListAuditEntriesResponse>(flags.request, Print);
    if (flags.limit < 1 || flags.limit > kMaxLimit) {
      return Invalid("--limit is from 1 to {}; --all has no limit", kMaxLimit);
    }
    flags.request.set_page_size(static_cast<int>(flags.limit));
    return server.Ask<v1::ListAuditEntriesResponse>(flags.request, Print);
  });
}

const Registration kAuditLog("audit-log", "Show who changed what, and when", Define);

}  // namespace
}  // namespace secateur::cli
