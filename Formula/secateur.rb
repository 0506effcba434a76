# frozen_string_literal: true

# The repository is its own tap. This formula has never been built: see docs/install.md.
class Secateur < Formula
  desc "Proxy that cuts unused tool definitions out of LLM requests"
  license "Apache-2.0"
  head "file://#{File.expand_path("..", __dir__)}", using: :git, branch: "main"

  depends_on "cli11" => :build
  depends_on "cmake" => :build
  depends_on "ninja" => :build
  depends_on "node" => :build
  depends_on "pkgconf" => :build
  depends_on "abseil"
  depends_on "boost"
  depends_on "brotli"
  depends_on "cjose"
  depends_on "fmt"
  depends_on "grpc"
  depends_on "libpq"
  depends_on "openssl@3"
  depends_on "pcre2"
  depends_on "prometheus-cpp"
  depends_on "protobuf"
  depends_on "simdjson"
  depends_on "spdlog"
  depends_on "sqlite"
  depends_on "tomlplusplus"
  depends_on "xxhash"
  depends_on "yaml-cpp"
  depends_on "zstd"

  uses_from_macos "curl"
  uses_from_macos "zlib"

  def install
    options = %w[-DBUILD_TESTING=OFF -DSECATEUR_STATIC=OFF]
    system "cmake", "-S", ".", "-B", "build", "-G", "Ninja", *std_cmake_args, *options
    system "cmake", "--build", "build", "--target", "cli"
    system "cmake", "--install", "build"
  end

  service do
    run [opt_bin / "secateur", "up"]
    keep_alive true
    error_log_path var / "log/secateur.log"
  end

  test do
    usage = JSON.parse(shell_output("#{bin}/secateur demo --json"))
    assert_operator usage["totals"]["avoidedMicros"], :>, 0
  end
end
