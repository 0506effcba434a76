# From the project's root:
#   docker build -f deploy/container/Dockerfile -t secateur .
# After `./dev package`, adding `--build-context packages=dist` skips the compiling.
FROM debian:12 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.cache ./dev package

FROM scratch AS packages
COPY --from=build /src/dist/ /

FROM debian:12-slim
RUN --mount=from=packages,target=/packages \
    apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends /packages/secateur_*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 -m 700 /var/lib/secateur /var/lib/secateur/pki
USER 10001:10001
# Every command then finds its data, and the server's admin.yaml, in /var/lib/secateur.
ENV XDG_DATA_HOME=/var/lib
EXPOSE 7420 7421 7430 7431
ENTRYPOINT ["secateur"]
CMD ["--help"]
