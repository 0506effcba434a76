#include "agent/runtime/configuration.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <absl/time/clock.h>

#include "agent/runtime/keeps.h"
#include "agent/runtime/local_halt.h"
#include "agent/runtime/verifications.h"
#include "common/base/status.h"
#include "common/pricing/billing.h"
#include "common/rules/fields.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "common/system/worker.h"

namespace secateur::agent {
namespace {

constexpr const char* kRecentFile = "/recent-lists";
constexpr const char* kLastGoodFile = "/last-good-config";

}  // namespace

Configuration::Configuration(std::string data_folder, const std::string& file, Sources sources,
                             Apply apply)
    : data_folder_(std::move(data_folder)),
      file_(file.empty() ? data_folder_ + "/config.yaml" : file),
      file_is_optional_(file.empty()),
      apply_(std::move(apply)),
      now_{.sources = std::move(sources)} {}

absl::Status Configuration::Load() {
  const std::lock_guard lock(mutex_);
  if (!recent_.ParseFromString(ReadFile(data_folder_ + kRecentFile).value_or(""))) recent_.Clear();
  now_.sources.local_halt = ReadLocalHalt(data_folder_);
  TakeKeeps();
  TakeVerifications();
  const std::string last_good = ReadFile(data_folder_ + kLastGoodFile).value_or("");
  has_served_ = last_good.starts_with(LastGoodHeading());
  const absl::StatusOr<std::string> text = ReadText();
  absl::Status taken = TakeFile(text);
  if (taken.ok() || !has_served_ || !TakeFile(last_good.substr(LastGoodHeading().size())).ok()) {
    return taken;
  }
  taken_text_ = text;
  now_.file_error = Message(taken);
  log::Error("{}; serving on the last good config", now_.file_error);
  return absl::OkStatus();
}

void Configuration::NoteServing() {
  const std::lock_guard lock(mutex_);
  serving_ = true;
  SaveLastGood();
}

std::string Configuration::LastGoodHeading() const {
  std::error_code unknown;
  return fmt::format("# The last good {}\n",
                     std::filesystem::absolute(file_, unknown).lexically_normal().string());
}

void Configuration::SaveLastGood() const {
  const std::string path = data_folder_ + kLastGoodFile;
  const std::string copy = LastGoodHeading() + good_text_;
  if (ReadFile(path).value_or("") == copy) return;
  const absl::Status saved = WriteFile(path, copy);
  if (!saved.ok()) log::Warning("{}", Message(saved));
}

std::vector<std::string> Configuration::Folders() const {
  std::error_code unknown;
  const std::filesystem::path file = std::filesystem::absolute(file_, unknown);
  return {data_folder_, file.parent_path(),
          std::filesystem::weakly_canonical(file, unknown).parent_path()};
}

bool Configuration::Poll(absl::Duration settling) {
  const std::lock_guard lock(mutex_);
  if (const v1::Halt halt = ReadLocalHalt(data_folder_, now_.sources.local_halt);
      halt != now_.sources.local_halt) {
    now_.sources.local_halt = halt;
    Publish();
  }
  if (TakeKeeps()) Publish();
  if (TakeVerifications()) Publish();

  const absl::StatusOr<std::string> text = ReadText();
  if (std::exchange(polled_text_, text) != text) changed_at_ = SteadyNow();
  if (text == taken_text_) return false;
  if (SteadyNow() - changed_at_ < settling) return true;
  now_.file_error = Message(TakeFile(text));
  if (now_.file_error.empty()) {
    log::Info("reloaded {}", file_);
  } else {
    log::Error("{}; keeping the last good config", now_.file_error);
  }
  return false;
}

absl::StatusOr<std::string> Configuration::ReadText() const {
  absl::StatusOr<std::string> text = ReadFile(file_);
  if (file_is_optional_ && absl::IsNotFound(text.status())) return "";
  return text;
}

absl::Status Configuration::TakeFile(const absl::StatusOr<std::string>& text) {
  taken_text_ = text;
  RETURN_IF_ERROR(text.status());
  Sources sources = now_.sources;
  ASSIGN_OR_RETURN(sources.file, ParseHostFile(*text, file_));
  ASSIGN_OR_RETURN(now_.upstreams, UpstreamsOf(sources));
  now_.sources = std::move(sources);
  Publish();
  good_text_ = *text;
  if (serving_) SaveLastGood();
  return absl::OkStatus();
}

absl::Status Configuration::SetFleet(const v1::Config& config) {
  for (const v1::ToolList& list : config.policy().current().lists()) {
    RETURN_IF_ERROR(Within("list " + list.name(), rules::Validate(list)));
  }
  const std::lock_guard lock(mutex_);
  now_.sources.fleet = config;
  now_.sources.fleet.clear_pricing();
  now_.sources.fleet_billing = pricing::BillingEntries(config.pricing().overrides());
  Publish();
  return absl::OkStatus();
}

absl::Status Configuration::SetHalt(v1::Halt halt, std::optional<uid_t> user) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(SetLocalHalt(data_folder_, halt, user));
  now_.sources.local_halt = halt;
  Publish();
  return absl::OkStatus();
}

absl::Status Configuration::SetKeep(const std::string& tool, absl::Duration span) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(agent::SetKeep(data_folder_, tool, span, absl::Now()));
  if (TakeKeeps()) Publish();
  return absl::OkStatus();
}

bool Configuration::TakeKeeps() {
  const auto before = std::exchange(now_.sources.keeps, ReadKeeps(data_folder_, absl::Now()));
  return !std::ranges::equal(before, now_.sources.keeps, {}, &v1::Keep::SerializeAsString,
                             &v1::Keep::SerializeAsString);
}

bool Configuration::TakeVerifications() {
  const auto before = std::exchange(now_.sources.verified, ReadVerifications(data_folder_));
  return before.SerializeAsString() != now_.sources.verified.SerializeAsString();
}

Configuration::Snapshot Configuration::snapshot() const {
  const std::lock_guard lock(mutex_);
  return now_;
}

void Configuration::Publish() {
  if (Remember(CurrentLists(now_.sources), recent_)) {
    const absl::Status saved = WriteFile(data_folder_ + kRecentFile, recent_.SerializeAsString());
    if (!saved.ok()) log::Warning("{}", Message(saved));
  }
  apply_(now_, SettingsOf(now_.sources, recent_));
}

}  // namespace secateur::agent
