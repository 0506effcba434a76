#include "agent/runtime/verifications.h"

#include <algorithm>
#include <utility>

#include "common/system/files.h"

namespace secateur::agent {
namespace {

constexpr const char* kFile = "/verified";

}  // namespace

v1::Verifications ReadVerifications(const std::string& data_folder) {
  v1::Verifications all;
  if (!all.ParseFromString(ReadFile(data_folder + kFile).value_or(""))) all.Clear();
  return all;
}

absl::Status AddVerification(const std::string& data_folder, v1::Verification run) {
  const v1::Verifications before = ReadVerifications(data_folder);
  v1::Verifications all;
  for (const v1::Verification& earlier : before.runs()) {
    if (earlier.upstream() != run.upstream() || earlier.url() != run.url() ||
        earlier.model() != run.model() || earlier.dialect() != run.dialect()) {
      *all.add_runs() = earlier;
      continue;
    }
    for (v1::Trial& trial : *run.mutable_trials()) {
      const auto known =
          std::ranges::find(earlier.trials(), trial.assumption(), &v1::Trial::assumption);
      if (trial.result() == v1::TRIAL_RESULT_NOT_TESTED && known != earlier.trials().end()) {
        trial = *known;
      }
    }
  }
  *all.add_runs() = std::move(run);
  return WriteFile(data_folder + kFile, all.SerializeAsString());
}

absl::Status ForgetVerifications(const std::string& data_folder, const std::string& upstream) {
  const v1::Verifications before = ReadVerifications(data_folder);
  v1::Verifications all;
  for (const v1::Verification& run : before.runs()) {
    if (run.upstream() != upstream) *all.add_runs() = run;
  }
  return WriteFile(data_folder + kFile, all.SerializeAsString());
}

}  // namespace secateur::agent
