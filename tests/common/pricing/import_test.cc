#include "common/pricing/import.h"

#include "common/pricing/table.h"
#include "tests/support/paths.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::pricing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(ImportTest, ReadsBandsTiersAndMultipliers) {
  ASSERT_OK_AND_ASSIGN(const Imported imported, Import({{"a.json", R"({
    "sample_spec": {"input_cost_per_token": 1e-6},
    "embedder": {"mode": "embedding", "input_cost_per_token": 1e-6},
    "elsewhere": {"litellm_provider": "groq", "input_cost_per_token": 1e-6},
    "unknown": {"input_cost_per_token": 0, "output_cost_per_token": 0},
    "m": {"input_cost_per_token": 9e-6, "cache_read_input_token_cost": 9e-7}})"},
                                                        {"b.json",
                                                         "\xEF\xBB\xBF"
                                                         R"({
    "m": {"mode": "chat", "litellm_provider": "openai", "input_cost_per_token": 3e-6,
          "input_cost_per_audio_token": 1, "output_cost_per_token_batches": 7.5e-6,
          "cache_creation_input_token_cost_above_1hr_above_200k_tokens": 1.2e-5,
          "provider_specific_entry": {"us": 1.1}, "prompt_cache_min_tokens": 512,
          "search_context_cost_per_query": {"search_context_size_medium": 0.01}},
    "ranged": {"tiered_pricing": [{"range": [0, 1000], "input_cost_per_token": 1e-6},
                                  {"range": [1000.0, 9000], "input_cost_per_token": 2e-6}]}})"}}));
  EXPECT_EQ(imported.of_other_providers, 1);
  EXPECT_EQ(imported.without_rates, 1);
  auto wanted = testing::FromText<v1::RateTable>(R"(
    models { name: "m" bands { rates { input: 3000000 } }
             bands { above_tokens: 200000 rates { long_write: 12000000 } }
             bands { service_tier: "batch" rates { output: 7500000 } }
             multipliers { name: "us" millionths: 1100000 } search_micros: 10000 min_cache_tokens: 512 }
    models { name: "ranged" bands { rates { input: 1000000 } }
             bands { above_tokens: 1000 rates { input: 2000000 } } })");
  wanted.set_licence(imported.table.licence());
  EXPECT_EQ(PrintTable(imported.table), PrintTable(wanted));
}

TEST(ImportTest, NamesTheLineOfWhatIsWrong) {
  EXPECT_THAT(testing::ErrorOf(Import({{"a.json", "{\n\n\"m\": {,}}"}})),
              HasSubstr("a.json:3: not JSON"));
  EXPECT_THAT(testing::ErrorOf(Import({{"a.json", "[]"}})), HasSubstr("an object of models"));
  EXPECT_THAT(testing::ErrorOf(Import({{"a.json", "{}"}})), HasSubstr("found no chat model"));
  ASSERT_OK_AND_ASSIGN(const Imported imported, Import({{"a.json", R"({
    "good": {"input_cost_per_token": 3e-6},
    "negative": {"input_cost_per_token": -3e-6},
    "per-million": {"input_cost_per_token": 3}})"}}));
  EXPECT_EQ(imported.table.models_size(), 1);
  EXPECT_THAT(imported.refused, ElementsAre(HasSubstr("a.json:3: negative: input_cost_per_token"),
                                            HasSubstr("a.json:4: per-million")));
}

TEST(ImportTest, NamesAModelThatIsLeftOutForAMisspelling) {
  ASSERT_OK_AND_ASSIGN(const Imported imported, Import({{"a.json", R"({
    "a": {"litellm_provider": "anthropic.", "input_cost_per_token": 3e-6},
    "b": {"litellm_provider": "ｏｐｅｎａｉ", "input_cost_per_token": 3e-6},
    "c": {"litellm_provider": "vertex-ai", "input_cost_per_token": 3e-6},
    "d": {"mode": "chats", "input_cost_per_token": 3e-6},
    "e": {"litellm_provider": "openrouter", "input_cost_per_token": 3e-6},
    "f": {"litellm_provider": " OpenAI", "input_cost_per_token": 3e-6}})"}}));
  EXPECT_THAT(
      imported.refused,
      ElementsAre(R"(a.json:2: a: litellm_provider is "anthropic."; did you mean anthropic?)",
                  HasSubstr("which is not ASCII"), HasSubstr("did you mean vertex_ai?"),
                  R"(a.json:5: d: mode is "chats"; did you mean chat?)"));
  EXPECT_EQ(imported.of_other_providers, 1);
  EXPECT_EQ(imported.table.models_size(), 1);
}

TEST(ImportTest, ReportsAPriceThatIsNull) {
  ASSERT_OK_AND_ASSIGN(const Imported imported, Import({{"a.json", R"({
    "m": {"input_cost_per_token": 3e-6, "output_cost_per_token": null, "max_tokens": null}})"}}));
  EXPECT_THAT(imported.null_prices, ElementsAre("a.json:2: m: output_cost_per_token is null"));
  EXPECT_FALSE(imported.table.models(0).bands(0).rates().has_output());
}

TEST(ImportTest, TheBundledTableIsItsOutput) {
  const auto folder = testing::SharedPath("prices");
  if (!folder) GTEST_SKIP() << "the price maps are not there";
  ASSERT_OK_AND_ASSIGN(
      Imported imported,
      Import(
          {{"map", testing::Contents(*folder + "/model_prices.json")},
           {"more", testing::Contents(*folder + "/supplement.json")},
           {"ours", testing::Contents(testing::SourcePath("common/pricing/data/amendments.json"))},
           {"later",
            testing::Contents(testing::SourcePath("common/pricing/data/models_dev.json"))}}));
  EXPECT_THAT(imported.refused, ::testing::Each(::testing::Not(HasSubstr("did you mean"))));
  imported.table.set_date(BundledTable().date());
  imported.table.set_source(BundledTable().source());
  EXPECT_TRUE(PrintTable(imported.table) ==
              testing::Contents(testing::SourcePath("common/pricing/data/rates.txtpb")));
}

}  // namespace
}  // namespace secateur::pricing
