#pragma once

#include <random>

#include <absl/time/time.h>

#include "common/pricing/catalog.h"
#include "demo/fleet/cast.h"
#include "secateur/v1/ledger.pb.h"
#include "secateur/v1/lists.pb.h"

namespace secateur::sample {

// What a host with these lists might report for the hours from `from` up to `to`.
v1::Report MakeUpReport(const Persona& persona, const v1::ListSet& lists, absl::Time from,
                        absl::Time to, pricing::Catalog& prices, std::mt19937_64& random);

}  // namespace secateur::sample
