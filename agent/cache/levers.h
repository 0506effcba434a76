#pragma once

#include <set>
#include <string>

#include "agent/cache/notes.h"
#include "secateur/v1/lists.pb.h"

namespace secateur::agent {

// What the lists that apply to a request say of the cache. Of several lists with a switch, the
// first by name gets the saving, and an enforced one comes before any that is observed.
CacheLevers LeversOf(const v1::ListSet& enforced, const v1::ListSet& observed);

// The names of the lists that have caches kept warm now.
std::set<std::string> KeepWarmLists(const v1::Policy& policy);

}  // namespace secateur::agent
