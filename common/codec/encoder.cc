#include "common/codec/encoder.h"

#include <array>

#include <brotli/encode.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

namespace secateur::codec {
namespace {

using Block = std::array<char, 32 << 10>;

class IdentityEncoder final : public Encoder {
  void Write(std::string_view input, Then /*then*/, std::string& output) override {
    output += input;
  }
};

class ZlibEncoder final : public Encoder {
 public:
  explicit ZlibEncoder(bool gzip) {
    deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + (gzip ? 16 : 0), /*memLevel=*/8,
                 Z_DEFAULT_STRATEGY);
  }
  ~ZlibEncoder() override { deflateEnd(&stream_); }

 private:
  void Write(std::string_view input, Then then, std::string& output) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = input.size();
    Block block;
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(block.data());
      stream_.avail_out = block.size();
      deflate(&stream_, then == Then::kMore    ? Z_NO_FLUSH
                        : then == Then::kFlush ? Z_SYNC_FLUSH
                                               : Z_FINISH);
      output.append(block.data(), block.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
  }

  z_stream stream_{};
};

class BrotliEncoder final : public Encoder {
 public:
  BrotliEncoder() { BrotliEncoderSetParameter(state_, BROTLI_PARAM_QUALITY, 2); }
  ~BrotliEncoder() override { BrotliEncoderDestroyInstance(state_); }

 private:
  void Write(std::string_view input, Then then, std::string& output) override {
    const BrotliEncoderOperation operation = then == Then::kMore    ? BROTLI_OPERATION_PROCESS
                                             : then == Then::kFlush ? BROTLI_OPERATION_FLUSH
                                                                    : BROTLI_OPERATION_FINISH;
    size_t input_left = input.size();
    const auto* next_input = reinterpret_cast<const uint8_t*>(input.data());
    Block block;
    do {
      size_t output_left = block.size();
      auto* next_output = reinterpret_cast<uint8_t*>(block.data());
      if (!BrotliEncoderCompressStream(state_, operation, &input_left, &next_input, &output_left,
                                       &next_output, nullptr)) {
        throw std::bad_alloc();
      }
      output.append(block.data(), block.size() - output_left);
    } while (input_left > 0 || BrotliEncoderHasMoreOutput(state_));
  }

  BrotliEncoderState* state_ = BrotliEncoderCreateInstance(nullptr, nullptr, nullptr);
};

class ZstdEncoder final : public Encoder {
 public:
  ZstdEncoder() { ZSTD_CCtx_setParameter(context_, ZSTD_c_compressionLevel, 1); }
  ~ZstdEncoder() override { ZSTD_freeCCtx(context_); }

 private:
  void Write(std::string_view input, Then then, std::string& output) override {
    const ZSTD_EndDirective directive = then == Then::kMore    ? ZSTD_e_continue
                                        : then == Then::kFlush ? ZSTD_e_flush
                                                               : ZSTD_e_end;
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    Block block;
    size_t unflushed = 0;
    do {
      ZSTD_outBuffer out{block.data(), block.size(), 0};
      unflushed = ZSTD_compressStream2(context_, &out, &in, directive);
      if (ZSTD_isError(unflushed)) throw std::bad_alloc();
      output.append(block.data(), out.pos);
    } while (in.pos < in.size || (then != Then::kMore && unflushed > 0));
  }

  ZSTD_CCtx* context_ = ZSTD_createCCtx();
};

}  // namespace

std::unique_ptr<Encoder> Encoder::Create(Coding coding) {
  switch (coding) {
    case Coding::kGzip:
    case Coding::kDeflate:
      return std::make_unique<ZlibEncoder>(coding == Coding::kGzip);
    case Coding::kBrotli:
      return std::make_unique<BrotliEncoder>();
    case Coding::kZstd:
      return std::make_unique<ZstdEncoder>();
    case Coding::kIdentity:
      break;
  }
  return std::make_unique<IdentityEncoder>();
}

std::string Encode(Coding coding, std::span<const std::string_view> pieces) {
  const std::unique_ptr<Encoder> encoder = Encoder::Create(coding);
  std::string output;
  for (const std::string_view piece : pieces) encoder->Write(piece, Encoder::Then::kMore, output);
  encoder->Write({}, Encoder::Then::kEnd, output);
  return output;
}

}  // namespace secateur::codec
