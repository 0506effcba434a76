#pragma once

#include <string>

#include "secateur/v1/reconcile.pb.h"

namespace secateur::reconcile {

// A row for each model, and under them the days that do not match or, with `all`, every day.
std::string Describe(const v1::Reconciliation& result, bool all);

}  // namespace secateur::reconcile
