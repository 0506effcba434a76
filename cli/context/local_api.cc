#include "cli/context/local_api.h"

#include <filesystem>

#include "cli/context/context.h"
#include "common/base/text.h"
#include "common/http/client.h"

namespace secateur::cli {
namespace {

constexpr char kDefaultAddress[] = "127.0.0.1:7421";

}  // namespace

LocalApi& LocalApi::Of(Command command) {
  auto& api = command.State<LocalApi>();
  command
      .Flag("--api", api.address_,
            fmt::format("The agent's --api-listen address (default: {})", kDefaultAddress))
      .ValueName("HOST:PORT")
      .FromEnvironment("SECATEUR_API");
  return api;
}

std::string LocalApi::Url() const {
  std::string url = named() ? address_ : kDefaultAddress;
  if (url.ends_with('/')) url.pop_back();
  return url.find("://") == std::string::npos ? "http://" + url : url;
}

absl::StatusOr<std::string> LocalApi::Fetch(const std::string& target,
                                            const std::string& method) const {
  absl::StatusOr<http::ClientResponse> response =
      http::Fetch({.method = method, .url = Url() + target});
  if (absl::IsUnavailable(response.status())) {
    return absl::UnavailableError(fmt::format(
        "no agent answers at {}; start one with `secateur up` or `secateur agent`, or give its "
        "--api-listen address with --api",
        Url()));
  }
  RETURN_IF_ERROR(response.status());
  if (response->status == 200) return std::move(response->body);
  const std::string cause = Printable(Trim(std::string_view(response->body).substr(0, 500)));
  if (response->status == 400) return absl::InvalidArgumentError(cause);
  if (response->status == 403) return absl::PermissionDeniedError(cause);
  if (response->status == 404) {
    return absl::NotFoundError(fmt::format(
        "{} is not an agent's local API, or is one off loopback, which serves only /metrics",
        Url()));
  }
  return absl::UnknownError(fmt::format("{} answered {}: {}", Url(), response->status, cause));
}

void LocalApi::Flush() const {
  std::error_code unreadable;
  if (named() || std::filesystem::exists(DefaultAgentFolder(), unreadable)) {
    Fetch("/v1/flush", "POST").IgnoreError();
  }
}

}  // namespace secateur::cli
