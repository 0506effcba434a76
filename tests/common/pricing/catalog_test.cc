#include "common/pricing/catalog.h"

#include "common/pricing/billing.h"
#include "common/pricing/explain.h"
#include "common/pricing/overrides.h"
#include "common/pricing/review.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::pricing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

constexpr int64_t kUnpriced = -1;

absl::StatusOr<v1::PricingOverrides> Parse(const std::string& text) {
  ASSIGN_OR_RETURN(const yaml::Node root, yaml::Parse(text, "prices.yaml"));
  return ParseOverrides(root);
}

int64_t Micros(Catalog& catalog, const ModelAtHost& route, const Usage& usage) {
  const std::optional<Charge> charge = catalog.Price(route, usage);
  return charge ? static_cast<int64_t>(charge->picos / kMillion) : kUnpriced;
}

Usage Of(const Tokens& tokens) { return {.passes = {{.tokens = tokens}}}; }

// In micros for a million, at the rate of a short prompt.
int64_t InputRate(Catalog& catalog, const ModelAtHost& route) {
  const std::optional<Charge> charge = catalog.Price(route, Of({.input = 1}));
  return charge ? static_cast<int64_t>(charge->picos) : kUnpriced;
}

TEST(CatalogTest, FindsTheListPriceOfEachSpelling) {
  const struct {
    ModelAtHost route;
    int64_t rate;
  } kCases[] = {
      {{"", "claude-opus-4-1"}, 15'000'000},
      {{"", "claude-opus-5"}, 5'000'000},
      {{"", "claude-sonnet-4-5"}, 3'000'000},
      {{"", "claude-sonnet-5"}, 2'000'000},
      {{"", "claude-haiku-4-5"}, 1'000'000},
      {{"", "claude-3-haiku-20240307"}, 250'000},
      // Never by prefix.
      {{"", "claude-opus-5-5"}, 4'000'000},
      {{"", "claude-haiku-5-5"}, 100'000},
      {{"", "gpt-5.4-mini"}, 750'000},
      {{"", "gpt-5-unheard-of"}, kUnpriced},
      {{"", "gpt-5.4-micro"}, kUnpriced},
      {{"", ""}, kUnpriced},
      // Decorations.
      {{"", "claude-opus-5[1m]"}, 5'000'000},
      {{"", "Claude-Opus-5"}, 5'000'000},
      {{"", "claude-opus-5-20270101"}, 5'000'000},
      {{"", "anthropic/claude-opus-5"}, 5'000'000},
      {{"", "models/gemini-2.5-pro"}, 1'250'000},
      {{"", "gpt-5.5-2099-01-01"}, 5'000'000},
      {{"", "gpt-4o-2024-05-13", "gpt-4o"}, 5'000'000},
      {{"aiplatform.googleapis.com", "claude-opus-4-1@20250805"}, 15'000'000},
      {{"aiplatform.googleapis.com", "claude-opus-5-5@default"}, 4'000'000},
      // Gateways' spellings.
      {{"", "anthropic/claude-haiku-4.5"}, 1'000'000},
      {{"", "claude-4.5-haiku"}, 1'000'000},
      {{"", "anthropic/claude-4.5-haiku-20251001:thinking"}, 1'000'000},
      {{"", "databricks-claude-haiku-4-5"}, 1'000'000},
      {{"", "claude_haiku_4_5"}, 1'000'000},
      {{"", "claude-haiku-4-5-latest"}, 1'000'000},
      {{"", "anthropic/claude-opus-4"}, 15'000'000},
      {{"", "claude-opus-4-0"}, 15'000'000},
      {{"", "anthropic/claude-3.5-haiku"}, 800'000},
      {{"", "databricks-gpt-5-4-mini"}, 750'000},
      {{"", "openai/gpt-5.5:online"}, 5'000'000},
      {{"", "gemini-2-5-pro"}, 1'250'000},
      {{"", "ft:gpt-5.5:acme"}, kUnpriced},
      // Regions.
      {{"aiplatform.us.rep.googleapis.com", "claude-opus-5"}, 5'500'000},
      {{"europe-west4-aiplatform.googleapis.com", "gemini-3.6-flash"}, 1'650'000},
      {{"aiplatform.eu.rep.googleapis.com", "gemini-3.8-flash"}, 1'650'000},
      {{"europe-west4-aiplatform.googleapis.com", "gemini-2.5-pro"}, 1'250'000},
      {{"aiplatform.googleapis.com", "gemini-3.6-flash"}, 1'500'000},
      {{"bedrock-runtime.eu-west-1.amazonaws.com", "claude-opus-5", "anthropic.claude-opus-5"},
       5'500'000},
      {{"bedrock-mantle.us-east-1.api.aws", "anthropic.claude-opus-5-5"}, 4'400'000},
      {{"", "anthropic.claude-opus-4-1-20250805-v1:0"}, 15'000'000},
      {{"", "eu.anthropic.claude-opus-4-5-20251101-v1:0"}, 5'500'000},
      {{"", "global.anthropic.claude-opus-5-5"}, 4'000'000},
      {{"", "in.anthropic.claude-opus-5"}, 5'500'000},
      {{"", "claude-sonnet-5-5", "ca.anthropic.claude-sonnet-5-5"}, 2'200'000},
      {{"", "openai.gpt-6.1-sol"}, 2'200'000},
      {{"", "gpt-6.1-sol", "us.openai.gpt-6.1-sol"}, 2'200'000},
      {{"", "openai.gpt-6.1-sol", "global.openai.gpt-6.1-sol"}, 2'000'000},
      {{"bedrock-mantle.us-east-1.api.aws", "openai.gpt-5.5"}, 5'500'000},
      {{"eu.api.openai.com", "gpt-6.1-sol"}, 2'200'000},
      {{"eu.api.openai.com", "gpt-5"}, 1'250'000},
      {{"us-east5-aiplatform.googleapis.com", "claude-opus-5"}, 5'500'000},
      {{"us-east5-aiplatform.googleapis.com", "claude-opus-4-1@20250805"}, 15'000'000},
      {{"", "global.anthropic.claude-opus-5"}, 5'000'000},
      {{"", "claude-opus-5", "eu.anthropic.claude-opus-5"}, 5'500'000},
      {{"", "us.anthropic.claude-opus-5-5"}, 4'400'000},
      {{"", "us-gov.anthropic.claude-opus-5"}, 6'000'000},
      {{"", "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5"}, 5'500'000},
      {{"", "arn:aws:bedrock:us-east-1:1:application-inference-profile/abc"}, kUnpriced},
      {{"eu.api.openai.com", "gpt-5.5"}, 5'500'000},
      // A deployment's label, and a fallback: the answer's model is the one that is billed.
      {{"x.openai.azure.com", "gpt-4.1-2025-04-14", "production"}, 2'000'000},
      {{"", "claude-opus-5", "claude-fable-5-2"}, 5'000'000},
      {{"", "something-else", "gpt-5"}, kUnpriced},
  };
  Catalog catalog;
  for (const auto& c : kCases) EXPECT_EQ(InputRate(catalog, c.route), c.rate) << c.route.model;
}

TEST(CatalogTest, AnUnknownClaudeTakesItsFamilysNewestRatesAndSaysSo) {
  Catalog catalog;
  EXPECT_EQ(InputRate(catalog, {"", "claude-opus-9"}), InputRate(catalog, {"", "claude-opus-5-6"}));
  EXPECT_EQ(catalog.Price({"", "claude-opus-9"}, Of({.input = 1}))->provenance,
            Provenance::kFamily);
  EXPECT_EQ(catalog.Price({"", "claude-opus-5"}, Of({.input = 1}))->provenance, Provenance::kList);
  EXPECT_THAT(Explain(catalog, "", "claude-opus-9").notes(0), HasSubstr("claude-opus-5-6"));
  EXPECT_EQ(InputRate(catalog, {"", "claude-newfamily-1"}), kUnpriced);
}

TEST(CatalogTest, PricesEachTierAndModifier) {
  const auto with = [](const Tokens& tokens, const Usage& modifiers) {
    Usage usage = modifiers;
    usage.passes = {{.tokens = tokens}};
    return usage;
  };
  const struct {
    const char* name;
    const char* model;
    Usage usage;
    int64_t micros;
  } kCases[] = {
      {"one-hour write", "claude-opus-5", Of({.long_write = 344'139}), 3'441'390},
      {"corrected one-hour write", "claude-3-haiku-20240307", Of({.long_write = 9'628}), 4'814},
      {"every tier", "claude-opus-5", Of({100, 100, 100, 100, 100}), 500 + 50 + 625 + 1000 + 2500},
      {"a read at a twentieth", "claude-opus-5-5", Of({.cache_read = 1000}), 200},
      {"twelve-hour write", "gpt-6.1-sol", Of({.long_write = 1000}), 5000},
      {"a write with no rate of its own", "gpt-5", Of({.short_write = 1000}), 1250},
      {"a long write with no rate", "gpt-5", Of({.input = 1, .long_write = 1}), kUnpriced},
      {"at the band", "claude-sonnet-4-5", Of({.input = 200'000, .output = 100}), 601'500},
      {"cached tokens count toward the band", "claude-sonnet-4-5",
       Of({.input = 1000, .cache_read = 200'000, .output = 100}), 6000 + 120'000 + 2250},
      {"cached once", "gemini-2.5-pro", Of({.input = 5'005, .cache_read = 257'955}), 77'001},
      {"flex", "gpt-5.5", with({.input = 1000}, {.service_tier = "flex"}), 2500},
      {"fast is priority", "gpt-5.5", with({.input = 1000}, {.service_tier = "fast"}), 12'500},
      {"priority stacks on the band", "gpt-5.5",
       with({.input = 300'000}, {.service_tier = "priority"}), 7'500'000},
      {"Vertex's standard", "gemini-2.5-pro", with({.input = 1000}, {.service_tier = "ON_DEMAND"}),
       1250},
      {"a tier with no rate", "gpt-5.5", with({.input = 1}, {.service_tier = "ultrafast"}),
       kUnpriced},
      {"fast in the US", "claude-opus-5", with({.input = 1000}, {.speed = "fast", .region = "us"}),
       11'000},
      {"in the US, by Bedrock's ratio", "claude-sonnet-4-6",
       with({.input = 1000}, {.region = "us"}), 3300},
      {"global", "claude-opus-5", with({.input = 1000}, {.speed = "standard", .region = "global"}),
       5000},
      {"a speed with no multiplier", "claude-haiku-4-5", with({.input = 1}, {.speed = "fast"}),
       kUnpriced},
      {"searches take no multiplier", "claude-opus-5-5",
       with({.input = 1000}, {.region = "us", .web_searches = 3}), 4400 + 30'000},
      {"iterations",
       "claude-sonnet-5",
       {.passes = {{.tokens = {.input = 1000}}, {"claude-opus-5", {.output = 100}, false}}},
       2000 + 2500},
      {"a gateway's spelling", "anthropic/claude-haiku-4.5", Of({.input = 10'000, .output = 1000}),
       15'000},
      {"OpenAI's search", "gpt-5.5", with({.input = 20'000, .output = 1000}, {.web_searches = 1}),
       140'000},
      {"Gemini's search", "gemini-3.8-flash", with({.input = 1000}, {.web_searches = 2}), 29'500},
      {"a search with no fee", "ai21.j2-mid-v1", with({.input = 1000}, {.web_searches = 1}),
       12'500},
      {"GPT-6 at priority", "gpt-6.1-sol",
       with({.input = 1000, .cache_read = 1000, .output = 100}, {.service_tier = "priority"}),
       4000 + 200 + 2000},
      {"GPT-6 at flex, on a long prompt", "gpt-6-astra",
       with({.input = 300'000, .output = 1000}, {.service_tier = "flex"}), 3'000'000 + 37'500},
      {"Gemini at flex", "gemini-3.6-flash",
       with({.input = 100'000, .output = 1000}, {.service_tier = "flex"}), 78'750},
      {"an iteration with no rate",
       "claude-sonnet-5",
       {.passes = {{.tokens = {.input = 1000}}, {"other", {.output = 100}, false}}},
       2000},
  };
  Catalog catalog;
  for (const auto& c : kCases)
    EXPECT_EQ(Micros(catalog, {"", c.model}, c.usage), c.micros) << c.name;
}

TEST(CatalogTest, HostComesBeforeModelAndExactBeforeGlob) {
  Catalog catalog(Parse(R"(
endpoints:
  - models:
      "*": {input_cost_per_million: 1}
      "*opus*": {input_cost_per_million: 2}
      "*claude-opus-*": {input_cost_per_million: 3}
      claude-opus-5: {input_cost_per_million: 4, output_cost_per_million: 40}
  - hosts: ["*.internal"]
    models:
      claude-opus-5: {input_cost_per_million: 5}
  - hosts: [gw.internal]
    models:
      "*claude-opus-*": {input_cost_per_million: 3.80}
)")
                      .value());
  EXPECT_EQ(InputRate(catalog, {"a.com", "gpt-5"}), 1'000'000);
  EXPECT_EQ(InputRate(catalog, {"a.com", "claude-3-opus"}), 2'000'000);
  EXPECT_EQ(InputRate(catalog, {"a.com", "claude-opus-4-1"}), 3'000'000);
  EXPECT_EQ(InputRate(catalog, {"a.com", "claude-opus-5[1m]"}), 4'000'000);
  EXPECT_EQ(InputRate(catalog, {"b.internal", "claude-opus-5"}), 5'000'000);
  EXPECT_EQ(InputRate(catalog, {"GW.internal:8443", "claude-opus-5"}), 3'800'000);

  // Tier by tier: the host's, then any host's, then the table's.
  const v1::PriceExplanation shown = Explain(catalog, "gw.internal", "claude-opus-5");
  EXPECT_THAT(shown.rates(kInput).origin(), HasSubstr("host gw.internal"));
  EXPECT_EQ(shown.rates(kOutput).micros_per_million(), 40'000'000);
  EXPECT_THAT(shown.rates(kOutput).origin(), HasSubstr("any host"));
  EXPECT_EQ(shown.rates(kCacheRead).provenance(), "list");
}

TEST(CatalogTest, DiscountsAndAliases) {
  v1::Pricing fleet;
  *fleet.mutable_overrides() = Parse(R"(
endpoints:
  - hosts: gw
    multiplier: 0.8
    models:
      smart: {price_as: claude-sonnet-4-5}
      gpt-5: {input_cost_per_million: 1}
      gpt-4.1: {input_cost_per_million: 9}
      in-house: {input_cost_per_million: 0}
)")
                                   .value();
  Catalog catalog(
      Parse("endpoints: [{hosts: gw, models: {gpt-4.1: {input_cost_per_million: 7}}}]").value(),
      fleet);
  EXPECT_EQ(InputRate(catalog, {"gw", "claude-opus-5"}), 4'000'000);
  EXPECT_EQ(InputRate(catalog, {"elsewhere", "claude-opus-5"}), 5'000'000);
  EXPECT_EQ(InputRate(catalog, {"gw", "gpt-5"}), 1'000'000);
  EXPECT_EQ(InputRate(catalog, {"gw", "gpt-4.1"}), 7'000'000);
  EXPECT_EQ(InputRate(catalog, {"gw", "smart"}), 2'400'000);
  EXPECT_EQ(InputRate(catalog, {"gw", "backend-7", "smart"}), 2'400'000);
  EXPECT_EQ(Micros(catalog, {"gw", "smart"}, Of({.input = 300'000})), 1'440'000);
  EXPECT_EQ(InputRate(catalog, {"gw", "in-house"}), 0);
  EXPECT_EQ(Micros(catalog, {"gw", "in-house"}, Of({.input = 1, .output = 1})), kUnpriced);
}

TEST(CatalogTest, AnOverrideMatchesItsPortAndEachSpellingOfItsModel) {
  const v1::PricingOverrides overrides = Parse(R"(
endpoints:
  - {hosts: ["127.0.0.1:23043"], multiplier: 0.5, billing: metered}
  - {hosts: ["gw:443"], models: {claude-haiku-4-5: {input_cost_per_million: 7}}}
  - billing: subscription
)")
                                             .value();
  Catalog catalog(overrides);
  EXPECT_EQ(InputRate(catalog, {HostAndPort("127.0.0.1", 23043), "claude-opus-5"}), 2'500'000);
  EXPECT_EQ(InputRate(catalog, {HostAndPort("127.0.0.1", 23044), "claude-opus-5"}), 5'000'000);
  EXPECT_EQ(InputRate(catalog, {HostAndPort("gw", 443), "anthropic/claude-haiku-4.5"}), 7'000'000);
  EXPECT_EQ(DeclaredBilling(overrides, "127.0.0.1:23043"), Billing::kPerToken);
  EXPECT_EQ(DeclaredBilling(overrides, "gw"), Billing::kFlatFee);
  EXPECT_EQ(DeclaredBilling({}, "gw"), Billing::kUnknown);
}

TEST(CatalogTest, AnItemCanBePricedAgainFromItsBasis) {
  Catalog catalog;
  const Usage usage{.passes = {{"claude-fable-5", {.input = 500}}, {"", {.input = 250'000}}},
                    .region = "us"};
  const std::vector<Item> items = catalog.Itemize({"gw:8443", "smart", "clever"}, usage);
  ASSERT_EQ(items.size(), 2);
  EXPECT_EQ(items[1].model, "claude-fable-5");
  EXPECT_EQ(items[1].basis.rates().input(), 11'000'000);
  const Item& unknown = items[0];
  EXPECT_TRUE(unknown.basis.unpriced());
  EXPECT_EQ(unknown.basis.port(), 8443);
  EXPECT_EQ(unknown.basis.requested_model(), "clever");

  const Tariff& later = catalog.Resolve({"", "claude-sonnet-4-5"});
  EXPECT_FALSE(StraddlesBands(later, unknown.basis));
  EXPECT_EQ(static_cast<int64_t>(PriceItem(later, unknown.basis, unknown.tokens, 0).charge->picos /
                                 kMillion),
            1'650'000);
  EXPECT_TRUE(StraddlesBands(later, items[1].basis));
}

TEST(ReviewTest, ShowsEachChangeWithItsValuesAndFlagsLikelyMistakes) {
  const v1::PricingOverrides before = Parse(R"(
endpoints:
  - {hosts: gw.internal, multiplier: 0.8, models: {smart: {input_cost_per_million: 3}}}
)")
                                          .value();
  v1::Pricing after;
  *after.mutable_overrides() = Parse(R"(
endpoints:
  - hosts: gw.internal
    models:
      smart: {input_cost_per_million: 2.5, output_cost_per_million: 9}
      clever: {price_as: gpt-9}
      "*opus*": {input_cost_per_million: 3}
  - {hosts: api.antropic.com, multiplier: 1.2}
)")
                                   .value();
  EXPECT_THAT(
      DescribeChanges(before, after.overrides()),
      IsSupersetOf({"~ gw.internal, smart: input_cost_per_million 3 -> 2.5",
                    "- gw.internal: multiplier 0.8", "+ api.antropic.com: multiplier 1.2"}));
  EXPECT_THAT(FindDoubts(after, {"gw.internal:8443"}),
              ElementsAre(HasSubstr("smart: no rate for cache read, cache write"),
                          HasSubstr("price_as gpt-9 is no model"),
                          HasSubstr("did you mean api.anthropic.com?"),
                          HasSubstr("multiplier 1.2 raises prices")));
}

TEST(CatalogTest, AnImportedTableReplacesOnlyTheRowsThatItHas) {
  Catalog catalog({}, testing::FromText<v1::Pricing>(R"(table {
      models { name: "claude-opus-5" bands { rates { input: 1000000 } } }
      models { name: "claude-opus-6" bands { rates { input: 2000000 } } } })"));
  EXPECT_EQ(InputRate(catalog, {"", "claude-opus-5"}), 1'000'000);
  EXPECT_EQ(InputRate(catalog, {"", "claude-opus-7"}), 2'000'000);
  EXPECT_EQ(InputRate(catalog, {"", "claude-opus-4-1"}), 15'000'000);
}

TEST(OverridesTest, RefusesBadRatesWithTheirLine) {
  const std::pair<const char*, const char*> kCases[] = {
      {"input_cost_per_million: -1", "negative"},
      {"input_cost_per_million: 0.0000038", "price of one token"},
      {"input_cost_per_million: 2e-8", "price of one token"},
      {"input_cost_per_million: 3800000", "check the unit"},
      {"input_cost_per_million: 3,80", "not a number"},
      {"input_cost_per_million: nan", "not a number"},
      {"input_cost_per_milion: 3", "input_cost_per_million"},
      {"multiplier: 0", "above 0"},
      {"multiplier: 80", "0.8"},
      {"price_as: claude-*", "not a glob"},
  };
  for (const auto& [line, cause] : kCases) {
    const std::string error =
        testing::ErrorOf(Parse(std::string("endpoints:\n  - models:\n      m:\n        ") + line));
    EXPECT_THAT(error, HasSubstr("prices.yaml:4: ")) << line;
    EXPECT_THAT(error, HasSubstr(cause));
  }
  EXPECT_THAT(testing::ErrorOf(Parse("endpoints: [{hosts: ['https://gw/v1']}]")),
              HasSubstr("no scheme"));
}

TEST(OverridesTest, WritesWhatItRead) {
  ASSERT_OK_AND_ASSIGN(const v1::PricingOverrides read, Parse(R"(
endpoints:
  - hosts: ["*.internal", gw]
    multiplier: 0.85
    models:
      "*opus*": {input_cost_per_million: $3.80, cache_write_long_cost_per_million: 0.0375}
      smart: {price_as: gpt-5, multiplier: 2, search_cost_per_thousand: 10}
  - {multiplier: 1, billing: metered}
)"));
  yaml::Writer writer;
  WriteOverrides(read, writer);
  EXPECT_THAT(writer.Text(), HasSubstr("input_cost_per_million: 3.8\n"));
  EXPECT_EQ(Parse(writer.Text()).value().DebugString(), read.DebugString());
}

}  // namespace
}  // namespace secateur::pricing
