#include "tests/support/rig/rig.h"

namespace secateur::testing {
namespace {

standin::Request WithBody(const standin::Request& request, agent::Outgoing pieces) {
  standin::Request sent = request;
  if (!pieces.empty()) sent.body.clear();
  for (const std::string_view piece : pieces) sent.body += piece;
  return sent;
}

}  // namespace

standin::Response Relay(agent::Interceptor& interceptor, standin::Provider& provider,
                        const standin::Request& request, standin::Receipt* receipt) {
  std::vector<agent::Header> headers;
  for (const auto& [name, value] : request.headers) headers.push_back({name, value});
  const std::string path = request.target.substr(0, request.target.find('?'));
  std::string_view host = agent::FindHeader(headers, "host");
  if (host.empty()) host = "localhost";
  const auto exchange =
      interceptor.Begin({.method = request.method,
                         .upstream = "provider",
                         .host = host,
                         .path = path,
                         .headers = headers,
                         .query = std::string_view(request.target).substr(path.size()),
                         .proxy_user = agent::FindHeader(headers, "proxy-user")});
  if (exchange == nullptr) return provider.Handle(request, receipt);

  standin::Response response =
      provider.Handle(WithBody(request, exchange->OnRequest(request.body)), receipt);
  while (exchange->MayResend(response.status)) {
    const auto again = exchange->OnRejection(response.status, response.Body());
    if (!again) {
      if (const std::string why(exchange->Explanation()); !why.empty()) response.chunks = {{why}};
      break;
    }
    response = provider.Handle(WithBody(request, *again), receipt);
  }
  std::vector<agent::Header> answer_headers;
  for (const auto& [name, value] : response.headers) answer_headers.push_back({name, value});
  if (exchange->OnResponseHead({response.status, answer_headers})) {
    for (const standin::Chunk& chunk : response.chunks) exchange->OnResponseData(chunk.bytes);
  }
  exchange->OnEnd(response.breaks_off ? agent::Ending::kUpstreamFailed : agent::Ending::kComplete);
  return response;
}

}  // namespace secateur::testing
