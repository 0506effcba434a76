#include "agent/pipeline/billing.h"

#include <string>

#include "common/pricing/item.h"

namespace secateur::agent {
namespace {

using pricing::Billing;

// A person's login reaches the API through a coding agent. These are programs.
bool IsSdk(std::string_view client) {
  return client == "anthropic-sdk" || client == "ai-sdk" || client == "langchain";
}

Billing ByRateLimits(std::span<const Header> headers) {
  const auto unified = [&](const char* name) {
    return FindHeader(headers, std::string("anthropic-ratelimit-unified-") + name);
  };
  const std::string_view window = unified("representative-claim");
  // An answer that came although the plan's allowance is used up was paid for as extra usage.
  if (window == "overage" || unified("overage-in-use") == "true" ||
      unified("status") == "rejected") {
    return Billing::kPerToken;
  }
  if (!window.empty() || !unified("5h-status").empty()) return Billing::kFlatFee;
  // The limits of an organisation's API usage.
  for (const char* limit :
       {"anthropic-ratelimit-requests-limit", "anthropic-ratelimit-tokens-limit"}) {
    if (!FindHeader(headers, limit).empty()) return Billing::kPerToken;
  }
  return Billing::kUnknown;
}

}  // namespace

BillingJudge::BillingJudge(const Settings& settings, const RequestHead& head,
                           std::string_view client) {
  if (const auto set = settings.subscription.find(head.upstream);
      set != settings.subscription.end()) {
    billing_ = set->second ? Billing::kFlatFee : Billing::kPerToken;
  } else if (head.upstream == "chatgpt" ||
             !FindHeader(head.headers, "chatgpt-account-id").empty()) {
    billing_ = Billing::kFlatFee;
  } else if (FindHeader(head.headers, "authorization").starts_with("Bearer sk-ant-oat")) {
    answer_decides_ = true;
    if (IsSdk(client)) return;
    billing_ =
        pricing::DeclaredBilling(settings.billing, pricing::HostAndPort(head.host, head.port));
  }
}

void BillingJudge::NoteAnswer(std::span<const Header> headers) {
  if (!answer_decides_) return;
  if (const Billing told = ByRateLimits(headers); told != Billing::kUnknown) billing_ = told;
}

}  // namespace secateur::agent
