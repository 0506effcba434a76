// `apply`, `diff` and `export`: the fleet as one file.

#include "cli/context/operator.h"
#include "cli/lists/edit.h"
#include "cli/lists/flags.h"
#include "cli/lists/fleet_file.h"
#include "cli/lists/price_review.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::cli {
namespace {

// 1 is an error and 2 a mistake in the command line.
constexpr int kDriftExitCode = 3;

std::string& DeclareFile(Command command) {
  auto& file = command.State<std::string>();
  command.Flag("-f,--file", file, "The fleet's YAML; - for standard input")
      .Required()
      .ValueName("FILE");
  return file;
}

absl::StatusOr<v1::Declaration> Read(const std::string& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file == "-" ? "/dev/stdin" : file));
  return ParseFleetFile(text, file == "-" ? "standard input" : file);
}

bool Differs(const v1::Plan& plan) { return !plan.changes().empty() || plan.pricing_changes(); }

absl::StatusOr<PriceReview> Review(const Operator& server, const v1::Declaration& declaration) {
  ASSIGN_OR_RETURN(const rpc::Client client, server.context().Connect());
  ASSIGN_OR_RETURN(PriceReview review, ReviewPrices(client, declaration));
  fmt::print(stderr, "{}", review.warnings);
  return review;
}

void PrintPlan(const v1::Plan& plan, const PriceReview& prices, bool applied) {
  for (const v1::ListChange& change : plan.changes()) {
    PrintChange(change);
    if (applied || change.review().refusal().empty()) continue;
    fmt::print("  `apply` will refuse this: {}\n", Printable(change.review().refusal()));
  }
  if (plan.pricing_changes()) fmt::print("pricing\n{}  affects every host\n", prices.changes);
  if (!Differs(plan)) fmt::print("The fleet matches the file.\n");
}

void DefineApply(Command command) {
  const std::string& file = DeclareFile(command);
  auto& request = command.State<v1::ApplyRequest>();
  auto& edit = command.State<EditFlags>();
  edit.Declare(command);
  command
      .Flag("--if-version", *request.mutable_expected_version(),
            "Refuse if the fleet has changed since the diff that printed this")
      .ValueName("VERSION");
  const Operator& server = Operator::Of(command);
  command.Example("secateur apply -f fleet.yaml");
  command.OnRun([&, command]() -> absl::Status {
    ASSIGN_OR_RETURN(*request.mutable_declaration(), Read(file));
    *request.mutable_options() = edit.Options();
    ASSIGN_OR_RETURN(const PriceReview prices, Review(server, request.declaration()));
    ASSIGN_OR_RETURN(const auto response, server.context().Call<v1::ApplyResponse>(request));
    if (std::ranges::any_of(response.plan().changes(), &v1::ListChange::held_back)) {
      command.SetExitCode(kDriftExitCode);
    }
    server.Show(response, [&](const auto&) {
      PrintPlan(response.plan(), prices, /*applied=*/true);
      const auto immediate = [](const v1::ListChange& change) { return change.note().empty(); };
      if (std::ranges::any_of(response.plan().changes(), immediate) || request.options().now()) {
        edit.PrintReach(response.reach());
      }
    });
    return absl::OkStatus();
  });
}

void DefineDiff(Command command) {
  const std::string& file = DeclareFile(command);
  const Operator& server = Operator::Of(command);
  command.Example("secateur diff -f fleet.yaml    # exit code 0: no difference; 3: some; 1: error");
  command.OnRun([&, command]() -> absl::Status {
    v1::DiffRequest request;
    ASSIGN_OR_RETURN(*request.mutable_declaration(), Read(file));
    ASSIGN_OR_RETURN(const PriceReview prices, Review(server, request.declaration()));
    ASSIGN_OR_RETURN(const auto response, server.context().Call<v1::DiffResponse>(request));
    server.Show(response.plan(), [&](const v1::Plan& plan) {
      PrintPlan(plan, prices, /*applied=*/false);
      if (Differs(plan)) fmt::print("To apply just this, add --if-version {}\n", plan.version());
    });
    if (Differs(response.plan())) command.SetExitCode(kDriftExitCode);
    return absl::OkStatus();
  });
}

absl::Status Export(const Operator& server) {
  ASSIGN_OR_RETURN(const rpc::Client client, server.context().Connect());
  ASSIGN_OR_RETURN(const auto lists, client.Call<v1::ListListsResponse>(v1::ListListsRequest()));
  ASSIGN_OR_RETURN(const auto prices, client.Call<v1::GetPricingResponse>(v1::GetPricingRequest()));
  ASSIGN_OR_RETURN(const auto autopilots,
                   client.Call<v1::ListAutopilotsResponse>(v1::ListAutopilotsRequest()));
  v1::Declaration declaration;
  declaration.set_has_lists(true);
  for (const v1::ListInForce& list : lists.lists()) {
    v1::DeclaredList& declared = *declaration.add_lists();
    *declared.mutable_list() = list.revision().list();
    for (const v1::Autopilot& autopilot : autopilots.autopilots()) {
      if (autopilot.list() == declared.list().name())
        *declared.mutable_autopilot() = autopilot.settings();
    }
  }
  *declaration.mutable_pricing() = prices.pricing().overrides();
  server.Show(declaration, [](const auto& all) { fmt::print("{}", FormatFleetFile(all)); });
  return absl::OkStatus();
}

void DefineExport(Command command) {
  const Operator& server = Operator::Of(command);
  command.Example("secateur export > fleet.yaml");
  command.OnRun([&] { return Export(server); });
}

const Registration kApply("apply", "Make the fleet's lists and prices match a file", DefineApply);
const Registration kDiff("diff", "Show how the fleet differs from a file", DefineDiff);
const Registration kExport("export", "Print the fleet's lists and prices as a file", DefineExport);

}  // namespace
}  // namespace secateur::cli
