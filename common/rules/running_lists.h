#pragma once

#include "secateur/v1/running_lists.pb.h"

namespace secateur::rules {

// The names, revisions and modes of a policy's current lists, and its halt.
v1::RunningLists RunningListsOf(const v1::Policy& policy);

}  // namespace secateur::rules
