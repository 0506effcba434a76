#include <map>
#include <string>
#include <tuple>

#include "cli/context/local_api.h"
#include "cli/context/operator.h"
#include "cli/context/window_flags.h"
#include "cli/framework/command.h"
#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "secateur/v1/admin_usage.pb.h"

namespace secateur::cli {
namespace {

struct RepriceFlags {
  v1::RepriceRequest request;
  std::optional<int64_t> undo;
  bool dry_run = false;
};

// Calls until the server has finished, and gives all the answers as one.
absl::StatusOr<v1::RepriceResponse> RepriceAll(const Context& context, v1::RepriceRequest request) {
  ASSIGN_OR_RETURN(const rpc::Client client, context.Connect());
  std::map<std::tuple<std::string, std::string, std::string>, v1::RepricedModel> models;
  v1::RepriceResponse last;
  do {
    absl::StatusOr<v1::RepriceResponse> part = client.Call<v1::RepriceResponse>(request);
    if (!part.ok() && last.has_correction()) {
      return absl::Status(part.status().code(),
                          fmt::format("{}. Correction {} stands as far as it got; run this again",
                                      Message(part.status()), last.correction().id()));
    }
    ASSIGN_OR_RETURN(last, std::move(part));
    for (const v1::RepricedModel& more : last.models()) {
      const auto [entry, added] =
          models.try_emplace({more.obstacle(), more.endpoint(), more.model()}, more);
      if (added) continue;
      v1::RepricedModel& sum = entry->second;
      sum.set_requests(sum.requests() + more.requests());
      sum.set_before_micros(sum.before_micros() + more.before_micros());
      sum.set_after_micros(sum.after_micros() + more.after_micros());
    }
    *request.mutable_resume() = last.resume();
  } while (last.has_resume());
  last.clear_models();
  for (auto& [name, model] : models) *last.add_models() = std::move(model);
  return last;
}

void PrintRepricing(const v1::RepriceResponse& response, bool dry_run) {
  Table changed({{"ENDPOINT"},
                 {"MODEL"},
                 {"REQUESTS", Table::kNumber},
                 {"BOOKED", Table::kNumber},
                 {"NOW", Table::kNumber},
                 {"DIFFERENCE", Table::kNumber}});
  Table left({{"ENDPOINT"}, {"MODEL"}, {"REQUESTS", Table::kNumber}, {"WHY"}});
  int64_t difference = 0;
  int changes = 0;
  for (const v1::RepricedModel& model : response.models()) {
    if (!model.obstacle().empty()) {
      left.AddRow({model.endpoint(), model.model(), Thousands(model.requests()), model.obstacle()});
      continue;
    }
    ++changes;
    difference += model.after_micros() - model.before_micros();
    changed.AddRow({model.endpoint(), model.model(), Thousands(model.requests()),
                    Dollars(model.before_micros()), Dollars(model.after_micros()),
                    Dollars(model.after_micros() - model.before_micros())});
  }
  fmt::print("{} to {}\n\n", response.from(), response.to());
  if (changes > 0) fmt::print("{}\n", changed.Text());
  if (changes < response.models_size()) fmt::print("Cannot be repriced:\n{}\n", left.Text());
  const v1::Correction& correction = response.correction();
  if (changes == 0) {
    fmt::print("There is nothing to correct.\n");
  } else if (dry_run) {
    fmt::print("That would change spend by {}. Nothing was booked.\n", Dollars(difference));
  } else if (correction.undoes() != 0) {
    fmt::print("Correction {} undoes {}, and changes spend by {}.\n", correction.id(),
               correction.undoes(), Dollars(difference));
  } else {
    fmt::print(
        "Correction {0} changes spend by {1}. To undo it: secateur usage reprice --undo {0}\n",
        correction.id(), Dollars(difference));
  }
}

absl::Status Reprice(RepriceFlags& flags, const Operator& server, const LocalApi& api) {
  v1::RepriceRequest& request = flags.request;
  if (flags.undo.has_value() == (request.window().ByteSizeLong() > 0) || flags.undo == 0) {
    return Invalid(
        "give either --window, or --from and --to, or --undo with a correction's number");
  }
  request.set_undo(flags.undo.value_or(0));
  request.set_dry_run(flags.dry_run);
  api.Flush();
  ASSIGN_OR_RETURN(const v1::RepriceResponse response, RepriceAll(server.context(), request));
  server.Show(response, [&](const auto&) { PrintRepricing(response, flags.dry_run); });
  return absl::OkStatus();
}

void PrintCorrections(const v1::ListCorrectionsResponse& response) {
  Table table({{"ID", Table::kNumber},
               {"BOOKED"},
               {"BY"},
               {"FROM"},
               {"TO"},
               {"SPEND", Table::kNumber},
               {"STATE"},
               {"REASON"}});
  for (const v1::Correction& correction : response.corrections()) {
    std::string state = "stands";
    if (correction.undoes() != 0) state = fmt::format("undoes {}", correction.undoes());
    if (correction.undone_by() != 0) state = fmt::format("undone by {}", correction.undone_by());
    if (!correction.finished()) state += ", unfinished";
    table.AddRow({std::to_string(correction.id()), correction.create_time(), correction.author(),
                  correction.from(), correction.to(), Dollars(correction.cost_micros()), state,
                  correction.reason()});
  }
  fmt::print("{}", response.corrections().empty() ? "No corrections.\n" : table.Text());
}

void DefineReprice(Command command) {
  auto& flags = command.State<RepriceFlags>();
  DeclareWindow(command, *flags.request.mutable_window());
  DeclareZone(command, *flags.request.mutable_window());
  command.Flag("--reason", *flags.request.mutable_reason(), "Why, for the record")
      .ValueName("TEXT");
  command.Flag("--dry-run", flags.dry_run, "Show the difference, and book nothing");
  command.Flag("--undo", flags.undo, "Reverse that correction").ValueName("ID");
  const Operator& server = Operator::Of(command);
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur usage reprice --from 2027-01-01 --to 2027-01-31 --dry-run");
  command.OnRun([&] { return Reprice(flags, server, api); });
}

void DefineCorrections(Command command) {
  const Operator& server = Operator::Of(command);
  command.OnRun([&] {
    return server.Ask<v1::ListCorrectionsResponse>(v1::ListCorrectionsRequest(), PrintCorrections);
  });
}

const Registration kUsage("usage", "", [](Command command) {
  DefineReprice(command.Subcommand("reprice",
                                   "Correct past spend to today's prices\n"
                                   "Use it after entering a discount or a price late. The "
                                   "difference is booked as a correction, which can be undone."));
  DefineCorrections(
      command.Subcommand("corrections", "List the corrections that `usage reprice` has made"));
});

}  // namespace
}  // namespace secateur::cli
