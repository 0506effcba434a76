#include "tests/simulation/host.h"

#include "secateur/v1/pins.pb.h"

namespace secateur::simulation {

Host::Host(bool pool, Clock clock) : clock_(std::move(clock)), settings_{.pool = pool} { Kill(); }

void Host::Configure(const v1::Policy& policy) {
  settings_.policy = policy;
  pipeline_->Configure(settings_);
}

standin::Response Host::Relay(standin::Provider& provider, const standin::Request& request,
                              standin::Receipt& receipt) {
  return testing::Relay(*pipeline_, provider, request, &receipt);
}

void Host::Flush() {
  for (agent::PinBook::Change& change : pins_->TakeChanges()) disk_[change.id] = std::move(change);
}

void Host::Kill() {
  pins_ = std::make_unique<agent::PinBook>();
  v1::Pin stored;
  for (const auto& [id, change] : disk_) {
    if (!change.stored.empty() && stored.ParseFromString(change.stored)) {
      pins_->Restore(id, stored, change.lists);
    }
  }
  pins_->OnChange([] {});
  pipeline_ = std::make_unique<agent::Pipeline>(*pins_, sink_, clock_);
  pipeline_->Configure(settings_);
}

void Host::DeletePinStore() {
  disk_.clear();
  Kill();
}

}  // namespace secateur::simulation
