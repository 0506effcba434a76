#pragma once

#include "demo/standin/client.h"
#include "demo/standin/json.h"

namespace secateur::standin {

// The opening's request, without its body.
Request OpeningHead(const Opening& opening);
// With an empty history.
Json OpeningBody(const Opening& opening);

// A `cache_control`, and the element that stands for one in Converse.
Object CacheControl(Caching caching);
Object CachePoint(Caching caching);

}  // namespace secateur::standin
