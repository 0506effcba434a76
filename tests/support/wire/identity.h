#pragma once

#include <string>

#include "common/http/tls.h"

namespace secateur::testing {

// A self-signed certificate, which is thus its own root. `names` is such as
// "DNS:localhost,IP:127.0.0.1".
http::TlsIdentity SelfSigned(const std::string& names);

}  // namespace secateur::testing
