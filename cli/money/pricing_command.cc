#include <filesystem>

#include <absl/time/clock.h>

#include "cli/context/context.h"
#include "cli/context/operator.h"
#include "cli/framework/command.h"
#include "cli/money/prices.h"
#include "cli/output/figures.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/times.h"
#include "common/pricing/explain.h"
#include "common/pricing/import.h"
#include "common/pricing/overrides.h"
#include "common/protos/protojson.h"
#include "common/system/files.h"
#include "secateur/v1/admin_lists.pb.h"

namespace secateur::cli {
namespace {

struct ShowFlags {
  std::string model;
  std::string host;
  std::string config;
  bool json = false;
};

absl::StatusOr<v1::PricingOverrides> ReadOverrides(const std::string& named) {
  const std::string file = named.empty() ? DefaultAgentFolder() + "/config.yaml" : named;
  const absl::StatusOr<std::string> text = ReadFile(file);
  if (named.empty() && absl::IsNotFound(text.status())) return v1::PricingOverrides();
  RETURN_IF_ERROR(text.status());
  ASSIGN_OR_RETURN(const yaml::Node root, yaml::Parse(*text, file));
  RETURN_IF_ERROR(root.Entries().status());
  return pricing::ParseOverrides(root["pricing"]);
}

absl::Status Show(const ShowFlags& flags, const Context& context) {
  ASSIGN_OR_RETURN(v1::PricingOverrides own, ReadOverrides(flags.config));
  absl::StatusOr<v1::GetPricingResponse> fleet = v1::GetPricingResponse();
  if (context.Exists()) fleet = context.Call<v1::GetPricingResponse>(v1::GetPricingRequest());
  if (!fleet.ok() && !absl::IsUnavailable(fleet.status())) return fleet.status();
  pricing::Catalog catalog(std::move(own), fleet.ok() ? fleet->pricing() : v1::Pricing());
  v1::PriceExplanation explanation = pricing::Explain(catalog, flags.host, flags.model);
  if (!fleet.ok()) {
    explanation.add_notes(
        "The server cannot be reached, so any prices that it sets are missing here.");
  }
  fmt::print("{}", flags.json ? ToJson(explanation) + "\n" : DescribePrice(explanation));
  return absl::OkStatus();
}

// Null goes back to the bundled table.
absl::Status SendTable(const Context& context, const v1::RateTable* table) {
  ASSIGN_OR_RETURN(const rpc::Client client, context.Connect());
  ASSIGN_OR_RETURN(const auto current,
                   client.Call<v1::GetPricingResponse>(v1::GetPricingRequest()));
  v1::SetPricingRequest request;
  request.set_expected_version(current.version());
  *request.mutable_pricing()->mutable_overrides() = current.pricing().overrides();
  if (table != nullptr) *request.mutable_pricing()->mutable_table() = *table;
  return client.Call<v1::SetPricingResponse>(request).status();
}

struct ImportFlags {
  std::vector<std::string> files;
  std::vector<std::string> providers;
  std::string date;
  std::string source;
  std::string out;
  bool json = false;
};

absl::Status Import(const ImportFlags& flags, const Context& context) {
  absl::Time date = absl::Now();
  if (!flags.date.empty()) {
    ASSIGN_OR_RETURN(date, ledger::ParseInstant(flags.date, absl::UTCTimeZone()));
  }
  std::vector<pricing::PriceMap> maps;
  std::vector<std::string> names;
  for (const std::string& file : flags.files) {
    ASSIGN_OR_RETURN(std::string json, ReadFile(file));
    maps.push_back({file, std::move(json)});
    names.push_back(std::filesystem::path(file).filename());
  }
  ASSIGN_OR_RETURN(pricing::Imported imported, pricing::Import(maps, flags.providers));
  for (const std::string& cause : imported.refused) fmt::print(stderr, "Refused {}\n", cause);
  for (const std::string& cause : imported.null_prices) {
    fmt::print(stderr, "No price in {}\n", cause);
  }
  v1::RateTable& table = imported.table;
  table.set_date(absl::FormatCivilTime(absl::ToCivilDay(date, absl::UTCTimeZone())));
  table.set_source(flags.source.empty() ? Join(names) : flags.source);

  const auto text = [&] { return flags.json ? ToJson(table) + "\n" : pricing::PrintTable(table); };
  std::string outcome;
  if (!flags.out.empty()) {
    RETURN_IF_ERROR(WriteFile(flags.out, text()));
    outcome = "Wrote them to " + flags.out;
  } else if (context.Exists()) {
    RETURN_IF_ERROR(SendTable(context, &table));
    if (flags.json) fmt::print("{}", text());
    outcome = "The fleet now prices by them";
  } else {
    fmt::print("{}", text());
    outcome = "No agent has them: give --context to send them to a server";
  }
  fmt::print(stderr, "Read {}, leaving out {} of other providers and {} without rates. {}.\n",
             Counted(table.models_size(), "model"), Thousands(imported.of_other_providers),
             Thousands(imported.without_rates), outcome);
  return absl::OkStatus();
}

void DefineShow(Command command, Context& context) {
  auto& flags = command.State<ShowFlags>();
  command.Flag("MODEL", flags.model, "The model, as a request or an answer names it").Required();
  command.Flag("--host", flags.host, "The endpoint's host name").ValueName("HOST");
  command.Flag("--config", flags.config, "The agent's file, if it is not the default one")
      .ValueName("FILE");
  command.Flag("--json", flags.json, "Print JSON");
  context.Declare(command);
  command.Example("secateur pricing show claude-opus-5 --host gw.internal");
  command.OnRun([&] { return Show(flags, context); });
}

void DefineImport(Command command, Context& context) {
  auto& flags = command.State<ImportFlags>();
  command.Flag("FILE", flags.files, "Price maps in LiteLLM's format; a later one wins").Required();
  command.Flag("--provider", flags.providers, "Also take the models of this litellm_provider")
      .CommaSeparated();
  command.Flag("--date", flags.date, "The day that the prices are from (default: today)");
  command.Flag("--source", flags.source, "Where they are from (default: the files' names)");
  command.Flag("--out", flags.out, "Write the table here, and leave the server alone")
      .ValueName("FILE");
  command.Flag("--json", flags.json, "Give the table as JSON");
  context.Declare(command);
  command.Example("secateur pricing import model_prices_and_context_window.json");
  command.OnRun([&] { return Import(flags, context); });
}

void DefineReset(Command command, Context& context) {
  context.Declare(command);
  command.OnRun([&] {
    RETURN_IF_ERROR(SendTable(context, nullptr));
    fmt::print("Each agent now prices by its bundled table. The overrides stay.\n");
    return absl::OkStatus();
  });
}

void DefineList(Command command) {
  const Operator& server = Operator::Of(command);
  command.OnRun([&] {
    return server.Ask<v1::ListPricesResponse>(v1::ListPricesRequest(), [](const auto& response) {
      fmt::print("{}", DescribePricesInUse(response));
    });
  });
}

void DefinePricing(Command command) {
  Context& context = Context::Of(command);
  DefineShow(command.Subcommand("show", "Show a model's rates, and where each came from"), context);
  DefineList(command.Subcommand("list", "List the models in use, those that lack a price first"));
  DefineImport(command.Subcommand("import", "Refresh list prices from price maps"), context);
  DefineReset(
      command.Subcommand("reset", "Forget imported prices, and go back to the bundled ones"),
      context);
}

const Registration kPricing("pricing", "Look up and refresh the prices of models", DefinePricing);

}  // namespace
}  // namespace secateur::cli
