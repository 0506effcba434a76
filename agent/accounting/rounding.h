#pragma once

#include "common/pricing/rounding.h"

namespace secateur::agent {

using pricing::TakeMicros;

}  // namespace secateur::agent
