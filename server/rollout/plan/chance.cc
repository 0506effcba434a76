#include "server/rollout/plan/chance.h"

#include <boost/math/distributions/hypergeometric.hpp>
#include <boost/math/special_functions/beta.hpp>

namespace secateur::rollout {
namespace {

namespace math = boost::math;
using math::policies::ignore_error;

// The counts come from agents, so no value may throw.
using Policy = math::policies::policy<
    math::policies::promote_double<false>, math::policies::domain_error<ignore_error>,
    math::policies::overflow_error<ignore_error>, math::policies::evaluation_error<ignore_error>,
    math::policies::rounding_error<ignore_error>>;

// Boost counts in 32 bits. Far more conversations than this tell no more.
constexpr int64_t kMaxSample = 100'000'000;

Sample Bounded(Sample sample) {
  const int64_t scale = sample.size / kMaxSample + 1;
  return {sample.size / scale, sample.hits / scale};
}

}  // namespace

double ChanceOfExcess(Sample a, Sample b, double margin) {
  a = Bounded(a);
  b = Bounded(b);
  if (b.size == 0 || a.rate() <= b.rate() + margin) return 1;
  const math::hypergeometric_distribution<double, Policy> hits_in_a(
      static_cast<unsigned>(a.hits + b.hits), static_cast<unsigned>(a.size),
      static_cast<unsigned>(a.size + b.size));
  return cdf(complement(hits_in_a, static_cast<unsigned>(a.hits - 1)));
}

double ChanceOfExcess(Sample a, double rate, double margin) {
  if (a.rate() <= rate + margin) return 1;
  return math::ibeta(static_cast<double>(a.hits), static_cast<double>(a.size - a.hits + 1), rate,
                     Policy());
}

double ChanceOfShortfall(double own, double others, double share) {
  return others <= 0 ? 1 : math::ibetac(own + 1, others, share, Policy());
}

}  // namespace secateur::rollout
