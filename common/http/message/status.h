#pragma once

namespace secateur::http {

constexpr bool Succeeded(int status) { return status >= 200 && status < 300; }

}  // namespace secateur::http
