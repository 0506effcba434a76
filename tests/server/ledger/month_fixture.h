#pragma once

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "agent/accounting/books.h"
#include "common/pricing/overrides.h"
#include "secateur/v1/admin_lists.pb.h"
#include "tests/server/support/ledger_fixture.h"

namespace secateur::testing {

inline v1::PricingOverrides Overrides(const std::string& text) {
  return Must(pricing::ParseOverrides(Must(yaml::Parse(text, "prices.yaml"))));
}

// A fleet whose traffic goes through an agent's own books.
class MonthTest : public LedgerTest {
 protected:
  using Records = std::vector<agent::RequestRecord>;

  agent::RequestRecord Request(const std::string& model, const pricing::Tokens& tokens) {
    agent::RequestRecord record;
    record.start = record.end = world_.now;
    record.host = "api.anthropic.com";
    record.client = "claude-code";
    record.model = record.requested_model = model;
    record.lists = std::make_shared<std::vector<agent::ListRevision>>();
    record.usage = pricing::Usage{.passes = {{.tokens = tokens}}};
    return record;
  }

  // Requests of every kind that changes a price, from the 20 days before now.
  Records Traffic(uint64_t seed, int count) {
    std::mt19937_64 random(seed);
    const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
    const std::vector<std::string> models = {"claude-opus-5", "claude-sonnet-4-5", "smart"};
    Records records;
    for (int i = 0; i < count; ++i) {
      agent::RequestRecord& record = records.emplace_back(Request(
          models[below(3)], {below(900), below(300'000), below(9000), below(9000), below(2000)}));
      record.start = record.end = world_.now - absl::Seconds(below(20 * 86400));
      record.port = below(2) == 0 ? 8443 : 0;
      record.usage->region = below(4) == 0 ? "us" : "";
      record.usage->web_searches = below(5) / 4;
      if (below(8) == 0) record.usage->passes.push_back({"claude-fable-5", {.input = 777}, false});
      record.callers = {{"team", below(3) == 0 ? "" : "t" + std::to_string(below(3))},
                        {"user", "u" + std::to_string(below(7))}};
    }
    return records;
  }

  static v1::Report Booked(const Records& records, const std::string& fleet_prices = "",
                           const std::string& host_prices = "") {
    agent::Books books({}, [](const std::string&) { return v1::ConversationMemory(); });
    v1::Pricing fleet;
    *fleet.mutable_overrides() = Overrides(fleet_prices);
    books.SetFleetPricing(fleet);
    books.SetHostPricing(Overrides(host_prices));
    for (const agent::RequestRecord& record : records) books.Book(record);
    return books.TakeChanges(false).report;
  }

  void Send(Machine& machine, const v1::Report& report) {
    ASSERT_TRUE(machine.Commit(report));
    world_.Pass();
  }

  void SetPrices(const std::string& text) {
    v1::SetPricingRequest request;
    *request.mutable_pricing()->mutable_overrides() = Overrides(text);
    Must(world_.Call<v1::SetPricingResponse>(request));
  }

  absl::StatusOr<v1::RepriceResponse> Reprice(
      const std::string& text = "window { window: '30d' }") {
    return world_.Try<v1::RepriceResponse, v1::RepriceRequest>(text);
  }
};

}  // namespace secateur::testing
