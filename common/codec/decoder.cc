#include "common/codec/decoder.h"

#include <algorithm>
#include <array>

#include <brotli/decode.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "common/base/status.h"

namespace secateur::codec {
namespace {

class IdentityDecoder final : public Decoder {
  Progress Step(std::string_view input, std::span<char> output) override {
    const size_t size = input.copy(output.data(), output.size());
    return {.consumed = size, .produced = size, .at_end = true};
  }
};

class ZlibDecoder final : public Decoder {
 public:
  ZlibDecoder() { inflateInit2(&stream_, MAX_WBITS + kGzipOrZlibHeader); }
  ~ZlibDecoder() override { inflateEnd(&stream_); }

 private:
  static constexpr int kGzipOrZlibHeader = 32;

  Progress Step(std::string_view input, std::span<char> output) override {
    input = input.substr(0, UINT_MAX);
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = output.size();
    const int result = inflate(&stream_, Z_SYNC_FLUSH);
    // A gzip body may hold several members.
    if (result == Z_STREAM_END) inflateReset(&stream_);
    return {.consumed = input.size() - stream_.avail_in,
            .produced = output.size() - stream_.avail_out,
            .at_end = result == Z_STREAM_END,
            .corrupt = result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR};
  }

  z_stream stream_{};
};

class BrotliDecoder final : public Decoder {
 public:
  ~BrotliDecoder() override { BrotliDecoderDestroyInstance(state_); }

 private:
  Progress Step(std::string_view input, std::span<char> output) override {
    size_t input_left = input.size();
    size_t output_left = output.size();
    const auto* next_input = reinterpret_cast<const uint8_t*>(input.data());
    auto* next_output = reinterpret_cast<uint8_t*>(output.data());
    const BrotliDecoderResult result = BrotliDecoderDecompressStream(
        state_, &input_left, &next_input, &output_left, &next_output, nullptr);
    const bool at_end = result == BROTLI_DECODER_RESULT_SUCCESS;
    return {.consumed = input.size() - input_left,
            .produced = output.size() - output_left,
            .at_end = at_end,
            .corrupt = result == BROTLI_DECODER_RESULT_ERROR || (at_end && input_left > 0)};
  }

  BrotliDecoderState* state_ = BrotliDecoderCreateInstance(nullptr, nullptr, nullptr);
};

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder() { ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, kHttpWindowLog); }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

 private:
  // 8 MiB, the most that HTTP allows (RFC 9659). A frame could otherwise demand 128 MiB.
  static constexpr int kHttpWindowLog = 23;

  Progress Step(std::string_view input, std::span<char> output) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t result = ZSTD_decompressStream(context_, &out, &in);
    return {.consumed = in.pos,
            .produced = out.pos,
            .at_end = result == 0,
            .corrupt = ZSTD_isError(result) != 0};
  }

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

std::unique_ptr<Decoder> DecoderFor(Coding coding) {
  switch (coding) {
    case Coding::kGzip:
    case Coding::kDeflate:
      return std::make_unique<ZlibDecoder>();
    case Coding::kBrotli:
      return std::make_unique<BrotliDecoder>();
    case Coding::kZstd:
      return std::make_unique<ZstdDecoder>();
    case Coding::kIdentity:
      break;
  }
  return std::make_unique<IdentityDecoder>();
}

}  // namespace

std::unique_ptr<Decoder> Decoder::Create(Coding coding, size_t max_output_bytes) {
  std::unique_ptr<Decoder> decoder = DecoderFor(coding);
  decoder->max_output_bytes_ = max_output_bytes;
  decoder->complete_ = coding == Coding::kIdentity;
  return decoder;
}

absl::Status Decoder::Feed(std::string_view input, const Sink& sink) {
  std::array<char, 32 << 10> output;
  for (bool more = !input.empty(); more;) {
    const Progress progress = Step(input, output);
    if (progress.corrupt) return absl::DataLossError("the compressed data is corrupt");
    if (progress.produced > max_output_bytes_ - output_bytes_) {
      return absl::ResourceExhaustedError(
          fmt::format("the data decompresses to more than {} bytes", max_output_bytes_));
    }
    output_bytes_ += progress.produced;
    complete_ = progress.at_end;
    if (progress.produced > 0) RETURN_IF_ERROR(sink({output.data(), progress.produced}));
    input.remove_prefix(progress.consumed);
    more = !input.empty() || (progress.produced == output.size() && !progress.at_end);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Decode(Coding coding, std::string_view input, size_t max_output_bytes) {
  const std::unique_ptr<Decoder> decoder = Decoder::Create(coding, max_output_bytes);
  std::string output;
  RETURN_IF_ERROR(decoder->Feed(input, [&](std::string_view piece) {
    output += piece;
    return absl::OkStatus();
  }));
  if (!decoder->complete()) return absl::DataLossError("the compressed data is cut short");
  return output;
}

}  // namespace secateur::codec
