# Checked by actionlint, and never run: see docs/install.md.
name: build
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        debian: [bookworm, trixie]
    runs-on: ${{ matrix.runner }}
    container:
      image: debian:${{ matrix.debian }}
      # Some tests make network and mount namespaces.
      options: --privileged
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ./dev test
      # Packages from the older Debian run on both.
      - if: matrix.debian == 'bookworm'
        run: ./dev package
      - if: matrix.debian == 'bookworm'
        uses: actions/upload-artifact@v4
        with:
          name: secateur-${{ runner.os }}-${{ runner.arch }}
          path: dist/

  macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash -leo pipefail {0}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Build and package with Homebrew
        run: |
          git checkout -B main
          brew tap local/secateur "$PWD"
          brew install --HEAD local/secateur/secateur
          brew test --HEAD local/secateur/secateur
          mkdir dist
          tar -C "$(brew --cellar)" -czf "dist/secateur-homebrew-$(uname -m).tar.gz" secateur
      - uses: actions/upload-artifact@v4
        with:
          name: secateur-${{ runner.os }}-${{ runner.arch }}
          path: dist/
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: deploy/conda/environment.yml
      # The other tests start processes in ways that only Linux has.
      - name: Test the libraries
        env:
          TESTS: tests_agent_edit tests_agent_meter tests_common_json tests_common_pricing tests_common_rules tests_common_yaml
        run: |
          read -ra tests <<<"$TESTS"
          ./dev build "${tests[@]}"
          for test in "${tests[@]}"; do "build/$test" --gtest_brief=1; done
