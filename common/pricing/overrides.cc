#include "common/pricing/overrides.h"

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/pricing/decimal.h"
#include "common/pricing/limits.h"
#include "common/pricing/tiers.h"

namespace secateur::pricing {
namespace {

constexpr char kSearchKey[] = "search_cost_per_thousand";
// The powers of ten between a file's units and a message's.
constexpr int kToMillionths = 6;
constexpr int kToMicrosEach = 3;

absl::StatusOr<int64_t> ParseNumber(const yaml::Node& node, int power,
                                    absl::Status (*check)(int64_t)) {
  ASSIGN_OR_RETURN(const std::string text, node.String());
  const std::optional<int64_t> number = ParseScaled(text, power);
  if (!number) {
    return node.Error(fmt::format("\"{}\" is not a number such as 3.80", Printable(text)));
  }
  RETURN_IF_ERROR(node.Blame(check(*number)));
  return *number;
}

template <typename Override>
absl::Status ParseMultiplier(const yaml::Node& node, Override& result) {
  if (!node.Has("multiplier")) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int64_t millionths,
                   ParseNumber(node["multiplier"], kToMillionths, CheckMultiplier));
  result.set_multiplier_millionths(millionths);
  return absl::OkStatus();
}

absl::Status ParseModel(const yaml::Node& node, v1::ModelOverride& model) {
  std::vector<std::string> keys = {"multiplier", "price_as", kSearchKey};
  for (const Tier& tier : kTiers) keys.emplace_back(tier.key);
  RETURN_IF_ERROR(node.ExpectKeys(keys));
  if (node.absent()) return node.Error("give a rate, a multiplier or price_as");
  for (const Tier& tier : kTiers) {
    if (!node.Has(tier.key)) continue;
    ASSIGN_OR_RETURN(const int64_t rate, ParseNumber(node[tier.key], kToMillionths, CheckRate));
    (model.mutable_rates()->*tier.set)(rate);
  }
  if (node.Has(kSearchKey)) {
    ASSIGN_OR_RETURN(const int64_t fee,
                     ParseNumber(node[kSearchKey], kToMicrosEach, CheckSearchFee));
    model.set_search_micros(fee);
  }
  ASSIGN_OR_RETURN(*model.mutable_price_as(), node["price_as"].StringOr(""));
  if (IsGlob(model.price_as())) return node["price_as"].Error("name one model, not a glob");
  return ParseMultiplier(node, model);
}

absl::Status ParseEndpoint(const yaml::Node& node, v1::EndpointOverride& endpoint) {
  RETURN_IF_ERROR(node.ExpectKeys({"hosts", "models", "multiplier", "billing"}));
  if (node.Has("billing")) {
    ASSIGN_OR_RETURN(const std::string billing,
                     node["billing"].Choice({"metered", "subscription"}));
    endpoint.set_subscription(billing == "subscription");
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> hosts, node["hosts"].Strings());
  for (const std::string& host : hosts) {
    if (Trim(host).empty() || Trim(host).find_first_of("/, ") != std::string::npos) {
      return node["hosts"].Error(fmt::format(
          "\"{}\" is not a host name; write each as gw.example.com, with no scheme or path",
          Printable(host)));
    }
    endpoint.add_hosts(std::string(Trim(host)));
  }
  ASSIGN_OR_RETURN(const std::vector<yaml::Entry> models, node["models"].Entries());
  for (const yaml::Entry& entry : models) {
    v1::ModelOverride& model = *endpoint.add_models();
    model.set_model(std::string(Trim(entry.key)));
    RETURN_IF_ERROR(ParseModel(entry.value, model));
  }
  return ParseMultiplier(node, endpoint);
}

template <typename Override>
void WriteMultiplier(const Override& source, yaml::Writer& writer) {
  if (!source.has_multiplier_millionths()) return;
  writer.Key("multiplier").Literal(FormatScaled(source.multiplier_millionths(), kToMillionths));
}

void WriteModel(const v1::ModelOverride& model, yaml::Writer& writer) {
  writer.Key(model.model()).BeginMap();
  if (!model.price_as().empty()) writer.Key("price_as").String(model.price_as());
  WriteMultiplier(model, writer);
  for (const Tier& tier : kTiers) {
    if (const std::optional<int64_t> rate = tier.In(model.rates())) {
      writer.Key(tier.key).Literal(FormatScaled(*rate, kToMillionths));
    }
  }
  if (model.has_search_micros()) {
    writer.Key(kSearchKey).Literal(FormatScaled(model.search_micros(), kToMicrosEach));
  }
  writer.EndMap();
}

}  // namespace

absl::StatusOr<v1::PricingOverrides> ParseOverrides(const yaml::Node& section) {
  RETURN_IF_ERROR(section.ExpectKeys({"endpoints"}));
  ASSIGN_OR_RETURN(const std::vector<yaml::Node> endpoints, section["endpoints"].Items());
  v1::Pricing pricing;
  for (const yaml::Node& endpoint : endpoints) {
    RETURN_IF_ERROR(ParseEndpoint(endpoint, *pricing.mutable_overrides()->add_endpoints()));
  }
  RETURN_IF_ERROR(section.Blame(Validate(pricing)));
  return pricing.overrides();
}

void WriteOverrides(const v1::PricingOverrides& overrides, yaml::Writer& writer) {
  writer.BeginMap().Key("endpoints").BeginList();
  for (const v1::EndpointOverride& endpoint : overrides.endpoints()) {
    writer.BeginMap();
    if (!endpoint.hosts().empty()) {
      writer.Key("hosts").Strings({endpoint.hosts().begin(), endpoint.hosts().end()});
    }
    WriteMultiplier(endpoint, writer);
    if (endpoint.has_subscription()) {
      writer.Key("billing").String(endpoint.subscription() ? "subscription" : "metered");
    }
    if (!endpoint.models().empty()) {
      writer.Key("models").BeginMap();
      for (const v1::ModelOverride& model : endpoint.models()) WriteModel(model, writer);
      writer.EndMap();
    }
    writer.EndMap();
  }
  writer.EndList().EndMap();
}

}  // namespace secateur::pricing
