#include "agent/uplink/config_keeper.h"

#include <algorithm>
#include <set>
#include <utility>

#include "common/base/hash.h"
#include "common/base/status.h"
#include "common/protos/schema.h"
#include "common/rules/lists.h"
#include "common/rules/running_lists.h"
#include "common/system/files.h"
#include "common/system/log.h"

namespace secateur::agent {
namespace {

namespace pb = google::protobuf;

constexpr size_t kChecksumDigits = 16;
// A heartbeat must stay small.
constexpr int kMaxReportedLists = 64;
constexpr size_t kMaxIgnoredParts = 20;
constexpr size_t kMaxRefusalBytes = 2000;

std::string Checksum(std::string_view bytes) { return fmt::format("{:016x}", Hash(bytes)); }

void FindUnknownFields(const pb::Message& message, std::set<std::string>& found) {
  const pb::Reflection& reflection = *message.GetReflection();
  const pb::UnknownFieldSet& unknown = reflection.GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    found.insert(
        fmt::format("field {} of {}", unknown.field(i).number(), message.GetDescriptor()->name()));
  }
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      FindUnknownFields(reflection.GetMessage(message, field), found);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      FindUnknownFields(reflection.GetRepeatedMessage(message, field, i), found);
    }
  }
}

// False if the list is only for clients that this version cannot recognise.
bool KeepWhatIsKnown(v1::ToolList& list, std::set<std::string>& ignored) {
  if (!v1::Mode_IsValid(list.mode())) {
    ignored.insert("the mode of list " + list.name());
    list.set_mode(v1::MODE_OBSERVE);
  }
  auto& clients = *list.mutable_clients();
  if (clients.empty()) return true;
  clients.erase(std::remove_if(clients.begin(), clients.end(),
                               [&](const std::string& client) {
                                 if (std::ranges::count(rules::ClientNames(), client) > 0)
                                   return false;
                                 ignored.insert("the client " + client);
                                 return true;
                               }),
                clients.end());
  return !clients.empty();
}

void KeepWhatIsKnown(v1::ListSet& set, std::set<std::string>& ignored) {
  v1::ListSet all = std::exchange(set, {});
  for (v1::ToolList& list : *all.mutable_lists()) {
    if (KeepWhatIsKnown(list, ignored)) *set.add_lists() = std::move(list);
  }
}

// Leaves what this version knows, and names the rest. An unknown choice becomes the one that cuts
// nothing.
std::set<std::string> KeepWhatIsKnown(v1::Config& config) {
  std::set<std::string> ignored;
  FindUnknownFields(config, ignored);
  config.DiscardUnknownFields();
  v1::Policy& policy = *config.mutable_policy();
  if (!v1::Halt_IsValid(policy.halt())) {
    ignored.insert("this kind of halt");
    policy.set_halt(v1::HALT_OBSERVE);
  }
  KeepWhatIsKnown(*policy.mutable_current(), ignored);
  std::set<std::string> past;
  for (v1::ListSet& earlier : *policy.mutable_earlier()) KeepWhatIsKnown(earlier, past);
  while (ignored.size() > kMaxIgnoredParts) ignored.erase(ignored.begin());
  return ignored;
}

absl::StatusOr<v1::Config> Load(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string file, ReadFile(path));
  const std::string_view bytes =
      std::string_view(file).substr(std::min(kChecksumDigits, file.size()));
  if (!file.starts_with(Checksum(bytes))) return absl::DataLossError(path + " is damaged");
  v1::Config config;
  RETURN_IF_ERROR(rpc::Parse(bytes, config));
  return config;
}

}  // namespace

ConfigKeeper::ConfigKeeper(std::string path, Apply apply)
    : path_(std::move(path)), apply_(std::move(apply)) {
  const absl::StatusOr<v1::Config> stored = Load(path_);
  if (absl::IsNotFound(stored.status())) return;
  if (stored.ok()) {
    pricing_version_ = stored->pricing_version();
    pricing_ = stored->pricing();
  }
  const absl::Status accepted = stored.ok() ? Accept(*stored) : stored.status();
  if (!accepted.ok())
    log::Warning("no list applies until the server answers: {}", Message(accepted));
}

void ConfigKeeper::Offer(v1::Config config) {
  if (config.has_pricing()) {
    pricing_version_ = config.pricing_version();
    pricing_ = config.pricing();
  }
  *config.mutable_pricing() = pricing_;
  const bool is_new = config.version() != running_.version();
  const absl::Status accepted = Accept(config);
  if (accepted.ok()) {
    if (is_new) log::Info("config {} is in force", config.version());
    return Save();
  }
  log::Error("refused config {}, so the last one stays: {}", config.version(), Message(accepted));
  if (config.policy().halt() != running_.policy().halt()) {
    v1::Config switched = running_;
    switched.mutable_policy()->set_halt(config.policy().halt());
    if (Accept(switched).ok()) Save();
  }
  verdict_.set_refused_config(config.version());
  verdict_.set_refusal(rpc::AsText(Message(accepted), kMaxRefusalBytes));
}

void ConfigKeeper::Save() {
  const std::string bytes = running_.SerializeAsString();
  if (const absl::Status saved = WriteFile(path_, Checksum(bytes) + bytes); !saved.ok()) {
    log::Warning("a restart would lose config {}: {}", running_.version(), Message(saved));
    verdict_.set_trouble(rpc::AsText(Message(saved), kMaxRefusalBytes));
  }
}

absl::Status ConfigKeeper::Accept(const v1::Config& offered) {
  v1::Config config = offered;
  const std::set<std::string> ignored = KeepWhatIsKnown(config);
  RETURN_IF_ERROR(apply_(config));
  running_ = offered;
  verdict_.Clear();
  verdict_.set_running_config(config.version());
  if (config.policy().current().lists_size() <= kMaxReportedLists) {
    *verdict_.mutable_running() = rules::RunningListsOf(config.policy());
  }
  for (const std::string& part : ignored) {
    log::Warning("this agent is too old for {}, and applies the rest", part);
    verdict_.add_ignored(part);
  }
  return absl::OkStatus();
}

}  // namespace secateur::agent
