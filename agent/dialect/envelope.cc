#include "agent/dialect/envelope.h"

#include <absl/strings/escaping.h>

#include "common/json/scratch.h"

namespace secateur::agent {

std::unique_ptr<Envelope> Envelope::Open(std::string_view text) {
  const json::Scratch document;
  const json::Value root = document->Parse(text);
  auto envelope = std::make_unique<Envelope>();
  const auto holding = [&](json::Value request, const Dialect& dialect) {
    envelope->text_ = text;
    envelope->place_ = request.Raw();
    envelope->dialect_ = &dialect;
    return std::move(envelope);
  };
  const json::Value input = root.Only("input");
  if (const json::Value request = input.Only("converse")) return holding(request, kConverse);
  if (const json::Value request = root.Only("generateContentRequest")) {
    return holding(request, kGemini);
  }
  const json::Value body = input.Only("invokeModel").Only("body");
  envelope->in_base64_ =
      body.IsString() && absl::Base64Unescape(body.String(), &envelope->decoded_);
  return envelope->in_base64_ ? holding(body, kBedrockAnthropic) : nullptr;
}

std::span<const std::string_view> Envelope::Seal(std::span<const std::string_view> edited) {
  if (edited.empty()) return {};
  sealed_ = {{text_.begin(), place_.begin()}};
  if (in_base64_) {
    std::string request;
    for (const std::string_view piece : edited) request += piece;
    encoded_ = '"' + absl::Base64Escape(request) + '"';
    sealed_.push_back(encoded_);
  } else {
    sealed_.insert(sealed_.end(), edited.begin(), edited.end());
  }
  sealed_.emplace_back(place_.end(), text_.end());
  return sealed_;
}

}  // namespace secateur::agent
