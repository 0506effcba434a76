#include "cli/connect/place.h"

#include <filesystem>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "cli/context/context.h"
#include "common/system/files.h"

namespace secateur::connect {
namespace {

// A JSON object with [ours, the user's] for each name. The user's is empty if there was none.
constexpr char kReplaced[] = "SECATEUR_REPLACED";

void RestoreReplacedVariables(cli::Environment& environment) {
  const auto note = environment.extract(kReplaced);
  if (note.empty()) return;
  boost::system::error_code damaged;
  const boost::json::value replaced = boost::json::parse(note.mapped(), damaged);
  if (!replaced.is_object()) return;
  for (const auto& entry : replaced.get_object()) {
    const boost::json::array* pair = entry.value().if_array();
    const auto now = environment.find(std::string(entry.key()));
    if (pair == nullptr || pair->size() != 2 || !pair->back().is_string() ||
        now == environment.end() || pair->front() != boost::json::string(now->second)) {
      continue;
    }
    now->second = std::string(pair->back().get_string());
    if (now->second.empty()) environment.erase(now);
  }
}

}  // namespace

Place Place::Here() {
  std::error_code gone;
  Place place{.environment = cli::CurrentEnvironment(),
              .folder = std::filesystem::current_path(gone),
              .data_folder = std::filesystem::absolute(cli::DefaultDataFolder(), gone)};
  place.scratch_folder = place.data_folder + "/clients";
  RestoreReplacedVariables(place.environment);
  return place;
}

std::string Place::Variable(const std::string& name) const {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

bool Place::Has(const std::string& file) const {
  const auto assumed = assumed_files.find(file);
  return assumed == assumed_files.end() ? Exists(file) : assumed->second.has_value();
}

absl::StatusOr<std::string> Place::Read(const std::string& file) const {
  const auto assumed = assumed_files.find(file);
  if (assumed != assumed_files.end()) return assumed->second.value_or("");
  return Exists(file) ? ReadFile(file) : std::string();
}

void NoteReplacedVariables(const Place& place, cli::Launch& launch) {
  boost::json::object replaced;
  for (const auto& [name, value] : launch.environment) {
    replaced[name] = boost::json::array{value, place.Variable(name)};
  }
  if (!replaced.empty()) launch.environment[kReplaced] = boost::json::serialize(replaced);
}

// A Python environment is often a folder named .env.
bool Exists(const std::string& path) {
  std::error_code unreadable;
  return std::filesystem::is_regular_file(path, unreadable);
}

}  // namespace secateur::connect
