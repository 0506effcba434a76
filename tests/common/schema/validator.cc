#include "tests/common/schema/validator.h"

#include <boost/json.hpp>
#include <fmt/format.h>
#define VALIJSON_USE_EXCEPTIONS 1
#include <valijson/adapters/boost_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace secateur::schema {

std::string Tool(std::string_view schema) {
  return fmt::format(R"({{"name":"t", "input_schema": {} }})", schema);
}

std::vector<bool> Verdicts(const std::string& tool, const std::vector<std::string>& instances) {
  using Adapter = valijson::adapters::BoostJsonAdapter;
  const boost::json::value parsed = boost::json::parse(tool);
  valijson::Schema schema;
  valijson::SchemaParser().populateSchema(Adapter(parsed.at("input_schema")), schema);
  valijson::Validator validator;
  std::vector<bool> verdicts;
  for (const std::string& instance : instances) {
    verdicts.push_back(validator.validate(schema, Adapter(boost::json::parse(instance)), nullptr));
  }
  return verdicts;
}

}  // namespace secateur::schema
