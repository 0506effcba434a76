#include "server/web/dashboard_routes.h"

#include <map>
#include <string>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "common/base/embedded.h"
#include "server/store/settings.h"

namespace secateur::server {

std::span<const EmbeddedFile> DashboardFiles();

namespace {

// Trusted Types with no policy: the browser itself refuses to turn any text into markup.
constexpr const char* kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

http::Response Asset(const EmbeddedFile& file) {
  const std::map<std::string_view, const char*> types = {{".html", "text/html; charset=utf-8"},
                                                         {".js", "text/javascript; charset=utf-8"},
                                                         {".css", "text/css; charset=utf-8"},
                                                         {".svg", "image/svg+xml"}};
  return {.headers = {{"Content-Type", types.at(file.name.substr(file.name.rfind('.')))},
                      {"Content-Security-Policy", kContentSecurityPolicy},
                      {"Cross-Origin-Opener-Policy", "same-origin"},
                      {"Cross-Origin-Resource-Policy", "same-origin"},
                      {"X-Content-Type-Options", "nosniff"},
                      {"Referrer-Policy", "same-origin"},
                      {"Cache-Control", "no-cache"}},
          .body = std::string(file.contents)};
}

// A browser that holds these bytes already keeps them, and with them the code that it has compiled.
http::Handler Serving(http::Response whole) {
  const std::string tag = fmt::format("\"{}\"", VersionOf(whole.body));
  whole.headers.emplace_back("ETag", tag);
  return [whole = std::move(whole), tag](const http::Request& request) {
    if (request.Header("If-None-Match") != tag) return whole;
    return http::Response{.status = 304, .headers = whole.headers};
  };
}

}  // namespace

void AddDashboardRoutes(http::Routes& routes, DashboardOptions options) {
  const std::string body = fmt::format("<body{}{}>", options.sample_data ? " data-sample" : "",
                                       options.sign_on ? " data-sign-on" : "");
  for (const EmbeddedFile& file : DashboardFiles()) {
    http::Response response = Asset(file);
    const bool is_page = file.name == "index.html";
    if (is_page) absl::StrReplaceAll({{"<body>", body}}, &response.body);
    routes.Add("GET", is_page ? "/" : "/" + std::string(file.name), Serving(std::move(response)));
  }
}

}  // namespace secateur::server
