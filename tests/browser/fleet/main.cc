// Serves the sample fleet to the browser tests and the benchmark, and prints its URL:
//   tests_browser_fleet FOLDER HOSTS [TEXT]
// With TEXT it has one more host, on which every name that a host can choose is TEXT. That host is
// stored past the server's checks, so that the dashboard alone has to keep it harmless.
#include <cstdio>

#include "cli/serving/shutdown.h"
#include "common/base/status.h"
#include "demo/fleet/pulse.h"
#include "demo/fleet/sample.h"
#include "secateur/v1/ledger.pb.h"
#include "server/ledger/ingest.h"
#include "server/runtime/server.h"

namespace secateur {
namespace {

v1::Upload UploadNaming(const std::string& text, int64_t time) {
  v1::Report report;
  v1::LedgerRow& row = *report.add_rows();
  row.set_minute(time);
  row.mutable_key()->set_endpoint(text);
  row.mutable_key()->set_model(text);
  row.mutable_key()->set_client(text);
  row.mutable_counts()->set_requests(1);
  row.mutable_counts()->set_priced_requests(1);
  row.mutable_counts()->set_cost_micros(9'000'000'000);
  v1::ToolRow& tool = *report.add_tools();
  tool.set_day(time);
  tool.set_client("claude-code");
  tool.set_tool(text);
  tool.set_conversations(1);
  tool.set_cost_micros(9'000'000'000);

  v1::Upload upload;
  v1::Batch& batch = *upload.add_batches();
  batch.set_epoch(UINT32_MAX);
  batch.set_sequence(1);
  batch.set_time(time);
  batch.set_report(report.SerializeAsString());
  return upload;
}

absl::Status AddHostNamed(sql::Connection& db, const std::string& text) {
  const absl::Time now = absl::Now();
  ASSIGN_OR_RETURN(server::Host host, server::AddHost(db, {.id = "odd", .hostname = "odd"},
                                                      {.claimed = {{"team", "odd"}}}, now));
  RETURN_IF_ERROR(
      db.Execute("UPDATE hosts SET name = ?1, complaint = ?1 WHERE id = 'odd'", {text}));
  server::Ingest ingest(db, now);
  const server::Source source{.host = host.number, .labels = {{0, host.label_set}}};
  RETURN_IF_ERROR(ingest.Take(source, UploadNaming(text, absl::ToUnixSeconds(now))).status());
  return ingest.Finish();
}

absl::Status Serve(const std::vector<std::string>& arguments) {
  const cli::Shutdown shutdown;
  RETURN_IF_ERROR(sample::Seed(arguments.at(0), std::stoi(arguments.at(1))));
  ASSIGN_OR_RETURN(const auto server, server::Server::Start({.data_folder = arguments[0],
                                                             .listen = "127.0.0.1:0",
                                                             .http_listen = "127.0.0.1:0",
                                                             .sample_data = true}));
  const sample::Pulse pulse(server->database());
  if (arguments.size() > 2) {
    RETURN_IF_ERROR(server->database().Write(
        [&](sql::Connection& db) { return AddHostNamed(db, arguments[2]); }));
  }
  fmt::print("{}\n", server->http_url());
  std::fflush(stdout);
  shutdown.Wait();
  return absl::OkStatus();
}

}  // namespace
}  // namespace secateur

int main(int argc, char** argv) {
  const absl::Status status = secateur::Serve({argv + 1, argv + argc});
  if (!status.ok()) fmt::print(stderr, "{}\n", status.ToString());
  return status.ok() ? 0 : 1;
}
