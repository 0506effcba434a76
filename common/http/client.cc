#include "common/http/client.h"

#include <array>
#include <memory>

#include <curl/curl.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/status.h"
#include "common/http/message/url.h"

namespace secateur::http {
namespace {

using Easy = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;
using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

struct Call {
  const ClientRequest& request;
  CURL* easy;
  ClientResponse response;
  bool ended_by_caller = false;
  bool too_large = false;
};

int StatusCode(CURL* easy) {
  long status = 0;
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

size_t OnData(char* data, size_t /*one*/, size_t size, void* context) {
  Call& call = *static_cast<Call*>(context);
  if (call.request.on_data && Succeeded(StatusCode(call.easy))) {
    call.ended_by_caller = !call.request.on_data({data, size});
  } else {
    call.response.body.append(data, size);
    call.too_large = call.response.body.size() > call.request.max_response_bytes;
  }
  return call.ended_by_caller || call.too_large ? CURL_WRITEFUNC_ERROR : size;
}

int OnProgress(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<Call*>(context)->request.cancelled() ? 1 : 0;
}

absl::StatusOr<HeaderList> ListHeaders(const Headers& headers) {
  HeaderList list(curl_slist_append(nullptr, "Expect:"), curl_slist_free_all);
  for (const auto& [name, value] : headers) {
    // "Name;" is libcurl's spelling of an empty value.
    const std::string line = value.empty() ? name + ";" : name + ": " + value;
    if (line.find_first_of("\r\n") != std::string::npos) {
      return Invalid("the header {} holds a line break", Printable(name));
    }
    curl_slist_append(list.get(), line.c_str());
  }
  return list;
}

void Configure(Call& call, const Url& url) {
  const ClientRequest& request = call.request;
  CURL* easy = call.easy;
  curl_easy_setopt(easy, CURLOPT_URL, std::string(Trim(request.url)).c_str());
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "secateur");
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS,
                   static_cast<long>(request.connect_timeout.count()));
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, OnData);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &call);
  if (IsLoopback(url.address.host)) curl_easy_setopt(easy, CURLOPT_PROXY, "");
  if (request.method == "HEAD") {
    curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
  } else if (request.method != "GET" || !request.body.empty()) {
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body.c_str());
  }
  if (!request.roots.empty()) {
    curl_blob roots{const_cast<char*>(request.roots.data()), request.roots.size(), CURL_BLOB_COPY};
    curl_easy_setopt(easy, CURLOPT_CAINFO_BLOB, &roots);
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  }
  if (request.cancelled) {
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, OnProgress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, &call);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
  }
}

absl::StatusOr<ClientResponse> Perform(CURL* easy, const ClientRequest& request) {
  ASSIGN_OR_RETURN(const Url url, ParseUrl(request.url));
  ASSIGN_OR_RETURN(const HeaderList headers, ListHeaders(request.headers));
  Call call{.request = request, .easy = easy};
  std::array<char, CURL_ERROR_SIZE> detail{};
  Configure(call, url);
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, detail.data());

  const CURLcode code = curl_easy_perform(easy);
  if (call.too_large) {
    return absl::ResourceExhaustedError(fmt::format("{}: the answer is larger than {} bytes",
                                                    url.Authority(), request.max_response_bytes));
  }
  if (code != CURLE_OK && !call.ended_by_caller) {
    return absl::Status(code == CURLE_OPERATION_TIMEDOUT    ? absl::StatusCode::kDeadlineExceeded
                        : code == CURLE_ABORTED_BY_CALLBACK ? absl::StatusCode::kCancelled
                                                            : absl::StatusCode::kUnavailable,
                        fmt::format("{}: {}", url.Authority(),
                                    detail[0] != 0 ? detail.data() : curl_easy_strerror(code)));
  }
  call.response.status = StatusCode(easy);
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(easy, CURLH_HEADER, -1, header)) != nullptr;) {
    call.response.headers.emplace_back(header->name, header->value);
  }
  return std::move(call.response);
}

}  // namespace

absl::StatusOr<ClientResponse> Fetch(const ClientRequest& request) {
  // Taken out while in use, so that a callback may fetch too.
  thread_local Easy kept(nullptr, curl_easy_cleanup);
  Easy easy(kept ? kept.release() : curl_easy_init(), curl_easy_cleanup);
  absl::StatusOr<ClientResponse> response = Perform(easy.get(), request);
  curl_easy_reset(easy.get());
  kept = std::move(easy);
  return response;
}

}  // namespace secateur::http
