#include "cli/connect/journal.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::connect {
namespace {

using enum Change::Kind;

// By Change::Kind.
constexpr std::array<std::string_view, 4> kKinds{"setting", "removal", "appended", "launcher"};

// Throws if `value` is of another shape.
Change ReadChange(const boost::json::value& value) {
  const auto text = [&](const char* key) { return std::string(value.at(key).as_string()); };
  Change change{.file = text("file"),
                .written = text("written"),
                .effective = text("effective"),
                .tables_before = value.at("tablesBefore").to_number<size_t>(),
                .made_file = value.at("madeFile").as_bool()};
  if (value.as_object().contains("kind")) {
    const auto kind = std::ranges::find(kKinds, text("kind")) - kKinds.begin();
    if (kind == std::ssize(kKinds)) throw std::invalid_argument("a kind is unknown");
    change.kind = static_cast<Change::Kind>(kind);
  }
  for (const auto& name : value.at("key").as_array()) change.key.emplace_back(name.as_string());
  if (change.key.empty() && (change.kind == kSetting || change.kind == kRemoval)) {
    throw std::invalid_argument("a key is empty");
  }
  if (value.as_object().contains("replaced")) change.replaced = text("replaced");
  return change;
}

absl::Status Put(const std::string& path, const std::optional<std::string>& text) {
  if (!text) {
    std::error_code error;
    std::filesystem::remove(path, error);
    return error ? absl::ErrnoToStatus(error.value(), path) : absl::OkStatus();
  }
  if (ReadFile(path) == absl::StatusOr<std::string>(*text)) return absl::OkStatus();
  RETURN_IF_ERROR(MakePrivateFolder(std::filesystem::path(path).parent_path()));
  return WriteFile(path, *text);
}

absl::Status Save(const std::string& file, const std::vector<Change>& changes) {
  if (changes.empty()) return Put(file, std::nullopt);
  boost::json::array array;
  for (const Change& change : changes) {
    boost::json::object entry{{"kind", kKinds.at(static_cast<size_t>(change.kind))},
                              {"file", change.file},
                              {"key", boost::json::array(change.key.begin(), change.key.end())},
                              {"written", change.written},
                              {"effective", change.effective},
                              {"tablesBefore", change.tables_before},
                              {"madeFile", change.made_file}};
    if (change.replaced) entry["replaced"] = *change.replaced;
    array.push_back(std::move(entry));
  }
  return Put(file, boost::json::serialize(array) + "\n");
}

absl::StatusOr<std::unique_ptr<Settings>> ReadSettings(const Place& place,
                                                       const std::string& file) {
  ASSIGN_OR_RETURN(std::string text, place.Read(file));
  return ParseSettings(SyntaxOf(file), std::move(text), file);
}

// The file's text without the change; unset if it no longer holds it.
absl::StatusOr<std::optional<std::string>> TakenBack(const Change& change, const Place& place) {
  if (change.kind == kAppended || change.kind == kLauncher) {
    ASSIGN_OR_RETURN(std::string text, place.Read(change.file));
    const size_t at = text.rfind(change.written);
    if (at == std::string::npos) return std::optional<std::string>();
    return std::optional(text.erase(at, change.written.size()));
  }
  ASSIGN_OR_RETURN(const auto settings, ReadSettings(place, change.file));
  const std::optional<std::string> now = settings->Get(change.key);
  if (change.kind == kRemoval ? now.has_value() : now != change.written) {
    return std::optional<std::string>();
  }
  if (!change.replaced) return std::optional(settings->Without(change.key, change.tables_before));
  ASSIGN_OR_RETURN(std::string text, settings->With(change.key, *change.replaced));
  return std::optional(std::move(text));
}

}  // namespace

absl::StatusOr<Journal> Journal::Load(const Place& place, const Client& client) {
  Journal journal{fmt::format("{}/connected/{}.json", place.data_folder, client.name)};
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

absl::Status Journal::Set(const Setting& setting, Place& place) {
  ASSIGN_OR_RETURN(const auto settings, ReadSettings(place, setting.file));
  const absl::StatusOr<std::string> text = setting.is_true
                                               ? settings->WithTrue(setting.key)
                                               : settings->With(setting.key, setting.value);
  RETURN_IF_ERROR(Within(setting.file, text.status()));
  changes.push_back({.file = setting.file,
                     .key = setting.key,
                     .written = setting.value,
                     .replaced = settings->Get(setting.key),
                     .tables_before = settings->TablesAbove(setting.key),
                     .made_file = !place.Has(setting.file)});
  place.assumed_files[setting.file] = *text;
  return absl::OkStatus();
}

absl::Status Journal::Remove(const std::string& path, const Key& key, Place& place) {
  ASSIGN_OR_RETURN(const auto settings, ReadSettings(place, path));
  changes.push_back({.kind = kRemoval, .file = path, .key = key, .replaced = settings->Get(key)});
  place.assumed_files[path] = settings->Without(key, key.size());
  return absl::OkStatus();
}

absl::Status Journal::Append(const std::string& path, const std::string& line, Place& place) {
  ASSIGN_OR_RETURN(const std::string text, place.Read(path));
  const std::string added = (text.empty() || text.ends_with('\n') ? "" : "\n") + line + "\n";
  // A file with nothing but such lines was made for another client, and goes with its last one.
  const bool is_ours =
      !text.empty() && std::ranges::all_of(SplitList(text, '\n'), [](const std::string& other) {
        return other.find(kLineMark) != std::string::npos;
      });
  changes.push_back({.kind = kAppended,
                     .file = path,
                     .written = added,
                     .made_file = is_ours || !place.Has(path)});
  place.assumed_files[path] = text + added;
  return absl::OkStatus();
}

void Journal::AddLauncher(const std::string& path, const std::string& script, Place& place) {
  changes.push_back({.kind = kLauncher, .file = path, .written = script, .made_file = true});
  place.assumed_files[path] = script;
}

absl::StatusOr<Place> Journal::Undone(Place place, std::vector<Change>* outlived) const {
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    // What a connected client starts inherits the variables in its settings.
    if (change->kind == kSetting && place.Variable(change->key.back()) == change->written) {
      place.environment.erase(change->key.back());
    }
    ASSIGN_OR_RETURN(std::optional<std::string> text, TakenBack(*change, place));
    if (!text) {
      if (outlived != nullptr) outlived->push_back(*change);
      continue;
    }
    if (change->made_file && (Trim(*text).empty() || Trim(*text) == "{}")) text.reset();
    place.assumed_files[change->file] = std::move(text);
  }
  return place;
}

Route Journal::WithCarriedGateway(Route route) const {
  for (const Change& change : changes) {
    if (!route.set && change.key == route.key && !change.effective.empty()) {
      route.set = {change.effective, "$" + change.key.back()};
    }
  }
  return route;
}

bool Journal::Changed(const Route& route) const {
  return std::ranges::any_of(changes, [&](const Change& change) {
    return change.kind == kSetting && change.key == route.key;
  });
}

const Change* Journal::Launcher() const {
  const auto found = std::ranges::find(changes, kLauncher, &Change::kind);
  return found == changes.end() ? nullptr : &*found;
}

absl::Status Journal::Commit(const Place& place, const Journal& earlier) const {
  std::vector<Change> both = earlier.changes;
  both.insert(both.end(), changes.begin(), changes.end());
  RETURN_IF_ERROR(Save(file, both));
  for (const auto& [path, text] : place.assumed_files) RETURN_IF_ERROR(Put(path, text));
  if (const Change* launcher = Launcher(); launcher != nullptr && Exists(launcher->file)) {
    std::error_code error;
    std::filesystem::permissions(launcher->file, std::filesystem::perms::owner_all, error);
    if (error) return absl::ErrnoToStatus(error.value(), launcher->file);
  }
  return Save(file, changes);
}

}  // namespace secateur::connect
