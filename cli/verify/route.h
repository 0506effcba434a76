#pragma once

#include <string>
#include <string_view>

#include "agent/dialect/dialect.h"
#include "common/http/message/url.h"

namespace secateur::verify {

// The form of a request's body.
enum class Api { kMessages, kResponses, kChat, kGemini, kConverse };

enum class Cloud { kNone, kBedrock, kVertex };

// How one model is reached at an upstream. The clouds serve the vendors' bodies under paths and
// keys of their own.
struct Route {
  Api api = Api::kMessages;
  Cloud cloud = Cloud::kNone;
  std::string model;
  // The cloud's; the project is Vertex's alone.
  std::string region;
  std::string project;

  // As `--dialect` has it.
  std::string_view Name() const;
  const agent::Dialect& Dialect() const;
  // The agent's upstream, unless the user names another.
  std::string_view UsualUpstream() const;
  const char* KeyVariable() const;
  bool IsClaude() const;
  bool HasModelInBody() const;

  // Each follows an upstream's URL. The second is empty if the API cannot count.
  std::string Path(bool streamed) const;
  std::string CountingPath() const;
};

// `dialect` is a Route's name, or empty to go by the upstream's URL, if that is known, and then by
// the names. The region is the one in the URL, if it has one.
Route ChooseRoute(std::string_view dialect, const std::string& model, std::string_view upstream,
                  const http::Url& url = {});

// Whether it is a vendor's or a cloud's own, and so tells nothing of the user.
bool IsPublicHost(const std::string& host);

}  // namespace secateur::verify
