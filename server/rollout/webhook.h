#pragma once

#include <string>
#include <string_view>

#include "common/base/clock.h"
#include "common/sql/database.h"
#include "secateur/v1/rollout.pb.h"

namespace secateur::rollout {

// Stores a notice in the transition's own transaction, so that a crash loses neither.
absl::Status QueueNotice(sql::Connection& db, const v1::Rollout& rollout, std::string_view event,
                         std::string_view text, absl::Time now);

// Posts the notices that are due, oldest first, as Slack's incoming webhooks take them. One that
// fails holds back the later ones and is tried again for a day. Blocks; `cancelled` ends it.
absl::Status SendNotices(sql::Database& database, const std::string& url, const Clock& clock,
                         const std::function<bool()>& cancelled);

}  // namespace secateur::rollout
