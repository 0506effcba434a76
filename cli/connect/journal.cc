#include "cli/connect/journal.h"

#include <filesystem>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "common/base/status.h"
#include "common/system/files.h"

namespace secateur::connect {
namespace {

// Throws if `value` is of another shape.
Change ReadChange(const boost::json::value& value) {
  const auto text = [&](const char* key) { return std::string(value.at(key).as_string()); };
  Change change{.file = text("file"),
                .written = text("written"),
                .effective = text("effective"),
                .tables_before = value.at("tablesBefore").to_number<size_t>(),
                .made_file = value.at("madeFile").as_bool()};
  for (const auto& name : value.at("key").as_array()) change.key.emplace_back(name.as_string());
  if (change.key.empty()) throw std::invalid_argument("a key is empty");
  if (value.as_object().contains("replaced")) change.replaced = text("replaced");
  return change;
}

}  // namespace

absl::StatusOr<Journal> Journal::Load(const std::string& data_folder, const Client& client) {
  Journal journal{fmt::format("{}/connected/{}.json", data_folder, client.name)};
  const absl::StatusOr<std::string> text = ReadFile(journal.file);
  if (absl::IsNotFound(text.status())) return journal;
  RETURN_IF_ERROR(text.status());
  try {
    const boost::json::value changes = boost::json::parse(*text);
    for (const auto& change : changes.as_array()) journal.changes.push_back(ReadChange(change));
  } catch (const std::exception&) {
    return Invalid(
        "{} is damaged; delete it, and take the agent's URL out of {}'s settings by hand",
        journal.file, client.command);
  }
  return journal;
}

absl::Status Journal::Save() const {
  boost::json::array array;
  for (const Change& change : changes) {
    boost::json::object entry{{"file", change.file},
                              {"key", boost::json::array(change.key.begin(), change.key.end())},
                              {"written", change.written},
                              {"effective", change.effective},
                              {"tablesBefore", change.tables_before},
                              {"madeFile", change.made_file}};
    if (change.replaced) entry["replaced"] = *change.replaced;
    array.push_back(std::move(entry));
  }
  RETURN_IF_ERROR(MakePrivateFolder(std::filesystem::path(file).parent_path()));
  return WriteFile(file, boost::json::serialize(array) + "\n");
}

BaseUrlSetting Journal::Unwound(BaseUrlSetting route) const {
  for (const Change& change : changes) {
    if (route.set && change.key == route.key && change.written == route.set->value) {
      // An unset URL follows the client's default, which changes with its login.
      route.set->value = change.effective.empty() ? route.standard : change.effective;
    }
  }
  return route;
}

}  // namespace secateur::connect
