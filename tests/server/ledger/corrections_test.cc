#include "secateur/v1/admin_prices.pb.h"
#include "tests/server/ledger/month_fixture.h"

namespace secateur::testing {
namespace {

using ::testing::HasSubstr;

constexpr char kRightPrices[] = R"(
endpoints:
  - hosts: [api.anthropic.com]
    multiplier: 0.85
    models: {smart: {price_as: claude-sonnet-4-5}}
  - {hosts: ["api.anthropic.com:8443"], multiplier: 0.5}
)";

std::string WithoutDollars(v1::Counts counts) {
  counts.clear_cost_micros();
  counts.clear_correction_micros();
  return counts.DebugString();
}

TEST_F(MonthTest, RepricingGivesWhatTheRightPricesWouldHaveFromTheStart) {
  const Records traffic = Traffic(1, 400);
  const v1::Report right = Booked(traffic, kRightPrices);
  Send(a_, Booked(traffic));
  Send(b_, right);
  // Some of the month is left only as hours, and some as days.
  Expire({.minutes = absl::Hours(7 * 24), .hours = absl::Hours(14 * 24)});
  const auto by_day = [&](const std::string& host) {
    return world_.Usage(
        "window: '30d' resolution: 'day' group: 'model,caller:user' hosts: 'team=" + host + "'");
  };
  const v1::UsageAnswer before = by_day("red");
  ASSERT_GT(before.totals().unpriced_requests(), 100);
  SetPrices(kRightPrices);

  ASSERT_OK_AND_ASSIGN(const auto trial, Reprice("window { window: '30d' } dry_run: true"));
  EXPECT_EQ(by_day("red").DebugString(), before.DebugString());
  ASSERT_OK_AND_ASSIGN(const auto done, Reprice("window { window: '30d' } reason: 'contract'"));
  int64_t foreseen = 0;
  for (const auto& model : trial.models()) foreseen += model.after_micros() - model.before_micros();
  EXPECT_EQ(done.correction().cost_micros(), foreseen);

  const v1::UsageAnswer after = by_day("red");
  const v1::UsageAnswer wanted = by_day("blue");
  EXPECT_EQ(after.totals().correction_micros(), foreseen);
  EXPECT_EQ(wanted.totals().correction_micros(), 0);
  EXPECT_EQ(WithoutDollars(after.totals()), WithoutDollars(wanted.totals()));
  EXPECT_NEAR(after.totals().cost_micros(), wanted.totals().cost_micros(), 1);
  ASSERT_EQ(after.buckets_size(), wanted.buckets_size());
  for (int i = 0; i < after.buckets_size(); ++i) {
    // Only the total is exact: each of the two agents, and the correction, carries a fraction of a
    // micro into each row. The second model's passes have rows, but no requests, of their own.
    const v1::Counts& bucket = after.buckets(i);
    const int64_t rows = bucket.requests() > 0 ? bucket.requests() : bucket.input_tokens() / 777;
    EXPECT_NEAR(bucket.cost_micros(), wanted.buckets(i).cost_micros(), 3 * rows) << bucket.group();
  }
  // What the agents booked is still there.
  EXPECT_EQ(SpendBy("window: '30d' group: 'correction' hosts: 'team=red'").at("(none)"),
            before.totals().cost_micros());
  EXPECT_FALSE(Reprice()->has_correction());

  ASSERT_OK_AND_ASSIGN(const auto undone, Reprice("undo: 1"));
  EXPECT_EQ(undone.correction().cost_micros(), -foreseen);
  EXPECT_EQ(by_day("red").DebugString(), before.DebugString());
  EXPECT_THAT(ErrorOf(Reprice("undo: 1")), HasSubstr("was undone by 2"));
  const auto listed = Must(world_.Call<v1::ListCorrectionsResponse>(v1::ListCorrectionsRequest()));
  ASSERT_EQ(listed.corrections_size(), 2);
  EXPECT_EQ(listed.corrections(1).reason(), "contract");
  EXPECT_NE(listed.corrections(1).author(), "");
}

TEST_F(MonthTest, EachRowMovesByItsExactDifferenceSoTheTotalStaysExact) {
  // Each request has half a micro over, and the agent books all of those to the first model.
  Records records;
  for (int i = 0; i < 1000; ++i) {
    records.push_back(Request("claude-opus-5", {.cache_read = 1001}));
    records.push_back(Request("claude-opus-4-5", {.cache_read = 1001}));
  }
  const std::string right = "endpoints: [{models: {claude-opus-5: {multiplier: 0.777}}}]";
  Send(a_, Booked(records));
  Send(b_, Booked(records, right));
  ASSERT_EQ(SpendBy("group: 'model' hosts: 'team=red'").at("claude-opus-5"), 501'000);
  SetPrices(right);

  ASSERT_OK_AND_ASSIGN(const auto done, Reprice());
  EXPECT_NEAR(done.correction().cost_micros(), 500'500 * (0.777 - 1), 1);
  const Groups spend = SpendBy("group: 'label:team'");
  EXPECT_NEAR(spend.at("red"), spend.at("blue"), 1);
}

TEST_F(MonthTest, ALargeCorrectionGoesInPartsAndCanBeBegunAgain) {
  Records records;
  for (int minute = 0; minute < 5500; ++minute) {
    records.push_back(Request("claude-opus-5", {.input = 1000}));
    records.back().end -= absl::Minutes(minute);
  }
  Send(a_, Booked(records));
  SetPrices("endpoints: [{multiplier: 0.5}]");
  ASSERT_OK_AND_ASSIGN(const auto part, Reprice());
  ASSERT_TRUE(part.has_resume());
  EXPECT_FALSE(part.correction().finished());

  auto request = FromText<v1::RepriceRequest>("window { window: '30d' }");
  do {
    *request.mutable_resume() = Must(world_.Call<v1::RepriceResponse>(request)).resume();
  } while (request.resume().next() != 0);
  EXPECT_EQ(world_.Spend(), 5500 * 2500);
  EXPECT_THAT(ErrorOf(Reprice("undo: 1")), HasSubstr("correction 2 covers"));
}

TEST_F(MonthTest, SavingsFollowADiscountAndItSaysWhatItCannotReprice) {
  v1::Report report = Booked({Request("claude-opus-5", {.input = 1000})});
  v1::LedgerRow& saving = *report.add_rows();
  saving.set_minute(report.rows(0).minute());
  *saving.mutable_key() = report.rows(0).key();
  saving.mutable_key()->set_lever("remove");
  saving.mutable_counts()->set_avoided_micros(1000);
  Send(a_, report);
  Send(a_,
       Booked({Request("claude-haiku-4-5", {.input = 1000})}, "", "endpoints: [{multiplier: 2}]"));
  Send(a_, Booked({Request("nameless", {.input = 1000})}));
  v1::Report old = OneRequest(world_.now, 0, "old");
  old.mutable_rows(0)->mutable_counts()->set_input_tokens(5);
  Send(a_, old);

  SetPrices("endpoints: [{multiplier: 0.8}]");
  std::map<std::string, std::string> obstacles;
  const auto response = Must(Reprice());
  for (const auto& model : response.models()) obstacles[model.model()] += model.obstacle();
  EXPECT_EQ(obstacles.at("claude-opus-5"), "");
  EXPECT_THAT(obstacles.at("claude-haiku-4-5"), HasSubstr("host's own file"));
  EXPECT_THAT(obstacles.at("nameless"), HasSubstr("lack a rate"));
  EXPECT_THAT(obstacles.at("old"), HasSubstr("0.1.0"));
  EXPECT_EQ(world_.Spend(), 4000 + 2000);
  EXPECT_EQ(world_.Usage().totals().net_micros(), 800);
}

TEST_F(MonthTest, LoginsOfUnknownBillingBecomeSpendOnceThePricesSaySo) {
  agent::RequestRecord login = Request("claude-opus-5", {.input = 1000});
  login.subscription = login.billing_unknown = true;
  Send(a_, Booked({login}));
  EXPECT_EQ(SpendBy("group: 'billing'"), (Groups{{"unknown", 0}}));
  EXPECT_EQ(world_.Usage().totals().unknown_billing_micros(), 5000);

  SetPrices("endpoints: [{hosts: api.anthropic.com, billing: metered}]");
  ASSERT_OK(Reprice());
  EXPECT_EQ(SpendBy("group: 'billing'"), (Groups{{"per-token", 5000}}));
  const v1::Counts totals = world_.Usage().totals();
  EXPECT_EQ(totals.priced_requests(), 1);
  EXPECT_EQ(totals.subscription_requests() + totals.equivalent_cost_micros(), 0);
}

TEST_F(MonthTest, PricesAgreeWithTheLedgerAndSayWhatToFix) {
  const std::string fleet = "endpoints: [{models: {half: {input_cost_per_million: 1}}}]";
  SetPrices(fleet);
  agent::RequestRecord fast = Request("gpt-5.5", {.input = 1});
  fast.usage->service_tier = "ultrafast";
  Send(a_,
       Booked({Request("claude-opus-5", {.input = 1000}), fast, Request("nameless", {.input = 1}),
               Request("half", {.input = 1}), Request("half", {.input = 1, .output = 1})},
              fleet));
  Send(b_, Booked({Request("own", {.input = 1000})}, fleet,
                  "endpoints: [{models: {own: {price_as: claude-haiku-4-5}}}]"));
  const auto list = [&] {
    return Must(world_.Call<v1::ListPricesResponse>(v1::ListPricesRequest()));
  };
  const v1::ListPricesResponse listed = list();
  std::map<std::string, v1::PriceExplanation> prices;
  for (const v1::PriceExplanation& price : listed.prices()) prices[price.model()] = price;
  EXPECT_EQ(listed.prices(3).model(), "claude-opus-5");
  EXPECT_EQ(prices.at("half").problems(0).reason(), "There is no rate for output.");
  EXPECT_THAT(prices.at("half").problems(0).fix(), HasSubstr("output_cost_per_million"));
  EXPECT_EQ(prices.at("half").used().unpriced_requests(), 1);
  EXPECT_THAT(prices.at("gpt-5.5").problems(0).reason(), HasSubstr("ultrafast"));
  EXPECT_THAT(prices.at("nameless").problems(0).fix(), HasSubstr("price_as"));
  EXPECT_TRUE(prices.at("own").priced() && prices.at("own").problems().empty());
  EXPECT_EQ(prices.at("own").rates(0).micros_per_million(), 1'000'000);

  SetPrices("endpoints: [{models: {nameless: {price_as: gpt-5}, half: {price_as: gpt-5}}}]");
  EXPECT_THAT(list().prices(0).problems(0).fix(), HasSubstr("usage reprice"));
  ASSERT_OK(Reprice());
  EXPECT_EQ(list().prices(0).model(), "gpt-5.5");
  EXPECT_TRUE(list().prices(1).problems().empty());
}

}  // namespace
}  // namespace secateur::testing
