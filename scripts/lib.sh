# shellcheck shell=bash
# Shared by ./dev and the scripts that it starts. They all run from the project's root.

fail() {
  echo "dev: $*" >&2
  exit 1
}

# Installs those of the named Debian packages that are missing.
need() {
  local package missing=() sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  command -v apt-get >/dev/null || fail "install the equivalents of: ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  echo "dev: installing ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

need_node() {
  command -v npm >/dev/null || need nodejs npm
}

# Whether the environment of deploy/conda/environment.yml is active.
in_conda() {
  [[ -n ${CONDA_PREFIX:-} && -f $CONDA_PREFIX/lib/pkgconfig/grpc++.pc ]]
}

need_toolchain() {
  ! in_conda || return 0
  command -v apt-get >/dev/null ||
    fail "this is not Debian; activate the environment of deploy/conda/environment.yml (docs/install.md)"
  # Debian 12's default Boost has no JSON or URL library.
  local boost=
  ! grep -q '^VERSION_CODENAME=bookworm' /etc/os-release || boost=1.81
  need ca-certificates ccache cmake g++ git mold ninja-build pkg-config protobuf-compiler \
    libboost{,-container,-json,-url}"$boost"-dev libabsl-dev libbrotli-dev libc-ares-dev \
    libcjose-dev libcli11-dev libcurl4-openssl-dev libgmock-dev libgrpc++-dev libgtest-dev libpcre2-dev \
    libpq-dev libprotobuf-dev librapidcheck-dev libre2-dev libsimdjson-dev libspdlog-dev \
    libsqlite3-dev libssl-dev libtomlplusplus-dev libvalijson-dev libxxhash-dev libyaml-cpp-dev \
    libzstd-dev prometheus-cpp-dev zlib1g-dev
  need_node
}

# In the conda environment nothing is installed: a test that lacks its tool is skipped.
need_test_tools() {
  ! in_conda || return 0
  need chromium curl fonts-dejavu-core iproute2 lsof mandoc openssl postgresql systemd
}

# configure DIR [CMAKE OPTION...]
configure() {
  local dir=$1 toolchain=(-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold)
  shift
  ! in_conda || toolchain=(--toolchain "$PWD/cmake/conda.cmake")
  need_toolchain
  [[ -f $dir/build.ninja ]] ||
    cmake -S . -B "$dir" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
      "${toolchain[@]}" --log-level=WARNING "$@" >&2
}

# configure_sanitized DIR SANITIZERS [CMAKE OPTION...]
configure_sanitized() {
  need clang-22 libclang-rt-22-dev llvm-22
  # Debian's Abseil was built by GCC, whose names Clang mangles alike only up to version 17. With
  # __SANITIZE_THREAD__, protobuf's headers lay maps out otherwise than Debian's library does.
  configure "$1" -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -w -DNDEBUG \
    -DSECATEUR_SANITIZED -fclang-abi-compat=17 -U__SANITIZE_THREAD__ -fsanitize=$2 \
    -fno-sanitize-recover=all" "${@:3}"
}

# build [TARGET...]
build() {
  configure build
  CCACHE_BASEDIR=$PWD ninja -C build -j "$(getconf _NPROCESSORS_ONLN)" "$@" >&2
}
