#pragma once

#include <span>
#include <string_view>

#include "agent/exchange/head.h"
#include "agent/pipeline/rulebook.h"
#include "common/pricing/billing.h"

namespace secateur::agent {

// Judges how one request is paid for. An API key pays per token and a ChatGPT login does not, but
// a Claude login's token looks the same on a flat fee, on a plan that pays per token, in extra
// usage and for a federated CI identity. So for those there is a first judgement, by which the
// request is edited, and a second from the answer, by which it is booked.
class BillingJudge {
 public:
  BillingJudge(const Settings& settings, const RequestHead& head, std::string_view client);

  void NoteAnswer(std::span<const Header> headers);

  pricing::Billing billing() const { return billing_; }
  // True while that is unknown, too.
  bool MayBeFlatFee() const { return billing_ != pricing::Billing::kPerToken; }

 private:
  pricing::Billing billing_ = pricing::Billing::kPerToken;
  bool answer_decides_ = false;
};

}  // namespace secateur::agent
