#include "common/pki/secrets.h"

#include <cstdlib>

#include <absl/strings/escaping.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

namespace secateur::pki {
namespace {

void FillRandom(void* out, size_t size) {
  if (RAND_bytes(static_cast<unsigned char*>(out), static_cast<int>(size)) != 1) std::abort();
}

}  // namespace

std::string RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  FillRandom(random.data(), bytes);
  return absl::BytesToHexString(random);
}

int64_t RandomPositive() {
  uint64_t random = 0;
  FillRandom(&random, sizeof random);
  return static_cast<int64_t>(random >> 1) | 1;
}

std::string Sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString(digest);
}

}  // namespace secateur::pki
