#include "common/json/tokens.h"

#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

#include <simdjson.h>

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "common/json/escapes.h"

namespace secateur::json {
namespace {

constexpr size_t kBlockBytes = 64;

// Writes `offset` plus the place of each bit, and up to kSpareStarts numbers that mean nothing: a
// loop that stops exactly would mispredict at every block.
[[gnu::always_inline]] inline void WriteBits(uint64_t bits, uint32_t offset, uint32_t* out) {
  do {
#pragma GCC unroll 6
    for (int i = 0; i < 6; ++i, bits &= bits - 1) *out++ = offset + std::countr_zero(bits);
  } while (bits != 0);
}

// A block's AnyOf has a bit for each byte that is one of those characters, and its Unprintable for
// each that is a control character or outside ASCII. NonAscii has the latter alone.
// NOLINTBEGIN(portability-simd-intrinsics)

// In the compiler's own vectors, which become NEON or SSE2.
class PortableBlock {
 public:
  explicit PortableBlock(const char* bytes) { std::memcpy(parts_.data(), bytes, kBlockBytes); }

  template <char... kCharacters>
  uint64_t AnyOf() const {
    return Where(
        [](Bytes bytes) { return ((bytes == static_cast<signed char>(kCharacters)) | ...); });
  }
  uint64_t Unprintable() const {
    return Where([](Bytes bytes) { return bytes < 0x20; });
  }
  uint64_t NonAscii() const {
    return Where([](Bytes bytes) { return bytes < 0; });
  }
  static constexpr auto Write = WriteBits;

 private:
  using Bytes [[gnu::vector_size(16)]] = signed char;
  static constexpr uint64_t kOwnBits = 0x8040201008040201;
  static_assert(std::endian::native == std::endian::little);

  uint64_t Where(auto test) const {
#ifdef __aarch64__
    // Each byte keeps a bit of its own, and three rounds add neighbours up.
    const uint8x16_t own_bits = vreinterpretq_u8_u64(vdupq_n_u64(kOwnBits));
    const auto bits = [&](size_t i) {
      return std::bit_cast<uint8x16_t>(test(parts_[i])) & own_bits;
    };
    const uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits(0), bits(1)), vpaddq_u8(bits(2), bits(3)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
#else
    // Each byte keeps a bit of its own, and the product adds eight bytes up in the highest.
    constexpr uint64_t kSum = 0x0101010101010101;
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      const auto [low, high] = std::bit_cast<std::array<uint64_t, 2> >(test(parts_[i]));
      mask |= ((low & kOwnBits) * kSum >> 56 | (high & kOwnBits) * kSum >> 56 << 8) << 16 * i;
    }
    return mask;
#endif
  }

  std::array<Bytes, 4> parts_;
};

#ifdef __x86_64__
// For a shuffle, which looks each byte up by its low four bits. Only these characters find
// themselves.
template <char... kCharacters>
__m128i LookupTable() {
  static constexpr std::array<char, 16> kTable = [] {
    std::array<char, 16> table = {1};
    ((table[kCharacters & 15] = kCharacters), ...);
    return table;
  }();
  static_assert(((kTable[kCharacters & 15] == kCharacters) && ...), "their low bits must differ");
  return std::bit_cast<__m128i>(kTable);
}

class Avx2Block {
 public:
  [[gnu::target("avx2")]] explicit Avx2Block(const char* bytes)
      : low_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes))),
        high_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes + 32))) {}

  template <char... kCharacters>
  [[gnu::target("avx2")]] uint64_t AnyOf() const {
    const __m256i table = _mm256_broadcastsi128_si256(LookupTable<kCharacters...>());
    return Signs(_mm256_cmpeq_epi8(low_, _mm256_shuffle_epi8(table, low_)),
                 _mm256_cmpeq_epi8(high_, _mm256_shuffle_epi8(table, high_)));
  }
  [[gnu::target("avx2")]] uint64_t Unprintable() const {
    const __m256i space = _mm256_set1_epi8(' ');
    return Signs(_mm256_cmpgt_epi8(space, low_), _mm256_cmpgt_epi8(space, high_));
  }
  [[gnu::target("avx2")]] uint64_t NonAscii() const { return Signs(low_, high_); }
  static constexpr auto Write = WriteBits;

 private:
  [[gnu::target("avx2")]] static uint64_t Signs(__m256i low, __m256i high) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(low)) |
           uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(high))} << 32;
  }

  __m256i low_;
  __m256i high_;
};

class Avx512Block {
 public:
  [[gnu::target("avx512bw")]] explicit Avx512Block(const char* bytes)
      : bytes_(_mm512_loadu_si512(bytes)) {}

  template <char... kCharacters>
  [[gnu::target("avx512bw")]] uint64_t AnyOf() const {
    const __m512i table = _mm512_maskz_broadcast_i32x4(UINT16_MAX, LookupTable<kCharacters...>());
    return _mm512_cmpeq_epi8_mask(bytes_, _mm512_shuffle_epi8(table, bytes_));
  }
  [[gnu::target("avx512bw")]] uint64_t Unprintable() const {
    return _mm512_cmplt_epi8_mask(bytes_, _mm512_set1_epi8(' '));
  }
  [[gnu::target("avx512bw")]] uint64_t NonAscii() const { return _mm512_movepi8_mask(bytes_); }

  [[gnu::target("avx512bw,avx512vbmi2")]] static void Write(uint64_t bits, uint32_t offset,
                                                            uint32_t* out) {
    static constexpr std::array<char, kBlockBytes> kPlaces = [] {
      std::array<char, kBlockBytes> places{};
      std::iota(places.begin(), places.end(), 0);
      return places;
    }();
    __m512i places = _mm512_maskz_compress_epi8(bits, _mm512_loadu_si512(kPlaces.data()));
    const uint32_t* const end = out + std::popcount(bits);
    do {
      const __m128i first = _mm512_maskz_extracti32x4_epi32(UINT8_MAX, places, 0);
      _mm512_storeu_si512(out, _mm512_add_epi32(_mm512_maskz_cvtepu8_epi32(UINT16_MAX, first),
                                                _mm512_set1_epi32(static_cast<int>(offset))));
      places = _mm512_maskz_alignr_epi32(UINT16_MAX, places, places, 4);
      out += 16;
    } while (out < end);
  }

 private:
  __m512i bytes_;
};
#endif
// NOLINTEND(portability-simd-intrinsics)

// Each bit becomes the parity of itself and those below it.
uint64_t RunningParity(uint64_t bits) {
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Takes a text's blocks in order, and carries from one to the next what crosses their edge.
class Scanner {
 public:
  Scanner(std::string_view text, uint32_t* starts) : text_(text), first_(starts), next_(starts) {}

  template <typename Block>
  [[gnu::always_inline]] Tokens Run() {
    size_t at = 0;
    for (; at + kBlockBytes <= text_.size(); at += kBlockBytes) Take(Block(text_.data() + at), at);
    std::array<char, kBlockBytes> last;
    last.fill(' ');
    text_.copy(last.data(), last.size(), at);
    Take(Block(last.data()), at);
    if (errors_ != 0 || in_string_ != 0 || (non_ascii_ != 0 && !simdjson::validate_utf8(text_)))
      return {};
    return {static_cast<uint32_t>(next_ - first_), escapes_ascii_};
  }

 private:
  template <typename Block>
  [[gnu::always_inline]] void Take(const Block& block, size_t at) {
    const uint64_t escaped = Escaped(block.template AnyOf<'\\'>());
    const uint64_t unusual = escaped & ~block.template AnyOf<'"', 'n', '\\', 't'>();
    if (unusual != 0) [[unlikely]]
      CheckEscapes(unusual, at);
    const uint64_t non_ascii = block.NonAscii();
    const uint64_t controls = block.Unprintable() & ~non_ascii;
    non_ascii_ |= non_ascii;

    const uint64_t quotes = block.template AnyOf<'"'>() & ~escaped;
    // Most of a request is the inside of long strings.
    if (quotes == 0 && in_string_ != 0) {
      errors_ |= controls;
      return;
    }
    // From an opening quote up to, but without, its closing one.
    const uint64_t strings = RunningParity(quotes) ^ in_string_;
    in_string_ = 0 - (strings >> 63);
    errors_ |= controls & strings;
    const uint64_t marks =
        (block.template AnyOf<'{', '}', ',', ':'>() | block.template AnyOf<'[', ']'>()) & ~strings;
    const uint64_t words =
        ~(marks | strings | quotes | block.template AnyOf<' ', '\n', '\r', '\t'>());
    const uint64_t starts = marks | (quotes & strings) | (words & ~(words << 1 | in_word_));
    in_word_ = words >> 63;
    Block::Write(starts, static_cast<uint32_t>(at), next_);
    next_ += std::popcount(starts);
  }

  // The bytes that follow the first, third, fifth... backslash of a run.
  [[gnu::always_inline]] uint64_t Escaped(uint64_t backslashes) {
    constexpr uint64_t kEven = 0x5555555555555555;
    uint64_t escaping = backslashes;
    // Backslashes seldom follow each other, and a block without a run need not wait for the last.
    if ((backslashes & (backslashes << 1 | first_is_escaped_)) != 0) [[unlikely]] {
      backslashes &= ~first_is_escaped_;
      const uint64_t run_starts = backslashes & ~(backslashes << 1);
      // Adding its first bit to a run clears it, which picks out those that start on an even bit.
      const uint64_t even_runs = backslashes & ~(backslashes + (run_starts & kEven));
      escaping = backslashes & (even_runs ^ ~kEven);
    }
    const uint64_t escaped = escaping << 1 | first_is_escaped_;
    first_is_escaped_ = escaping >> 63;
    return escaped;
  }

  [[gnu::always_inline]] void CheckEscapes(uint64_t escaped, size_t at) {
    for (; escaped != 0; escaped &= escaped - 1) {
      const Escape escape = ReadEscape(text_.substr(at + std::countr_zero(escaped) - 1));
      errors_ |= escape == Escape::kInvalid ? 1 : 0;
      escapes_ascii_ |= escape == Escape::kOfPrintableAscii;
    }
  }

  std::string_view text_;
  uint32_t* first_;
  uint32_t* next_;
  // About the next block's first byte: 0 or 1, but all ones for a string.
  uint64_t first_is_escaped_ = 0;
  uint64_t in_word_ = 0;
  uint64_t in_string_ = 0;
  // Not 0 once there has been one.
  uint64_t errors_ = 0;
  uint64_t non_ascii_ = 0;
  bool escapes_ascii_ = false;
};

[[gnu::flatten]] Tokens FindPortably(std::string_view text, uint32_t* starts) {
  return Scanner(text, starts).Run<PortableBlock>();
}

#ifdef __x86_64__
[[gnu::target("avx2,bmi,popcnt"), gnu::flatten]] Tokens FindWithAvx2(std::string_view text,
                                                                     uint32_t* starts) {
  return Scanner(text, starts).Run<Avx2Block>();
}

[[gnu::target("avx512bw,avx512vbmi2,bmi,popcnt"), gnu::flatten]] Tokens FindWithAvx512(
    std::string_view text, uint32_t* starts) {
  return Scanner(text, starts).Run<Avx512Block>();
}
#endif

}  // namespace

std::span<const TokenFinder> TokenFinders() {
  static const auto& finders = *new std::vector([] {
    std::vector<TokenFinder> supported;
#ifdef __x86_64__
    // Processors without VBMI2 are old enough to slow their clock for AVX-512.
    if (__builtin_cpu_supports("avx512vbmi2")) supported.push_back(FindWithAvx512);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
      supported.push_back(FindWithAvx2);
#endif
    supported.push_back(FindPortably);
    return supported;
  }());
  return finders;
}

}  // namespace secateur::json
