# Any build image with Rust 1.95 and a C compiler will do, and any runtime image with libgcc and a glibc as new as
# the build image's.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
ARG RUNTIME_IMAGE=gcr.io/distroless/cc-debian13

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo install --locked --no-track --path . --bin tickback --root /out && mkdir /out/data

FROM ${RUNTIME_IMAGE}
COPY --from=build /out/bin/tickback /usr/local/bin/tickback
# The one folder that the server may write to. A new volume mounted here takes its owner.
COPY --from=build --chown=65532:65532 /out/data /data
WORKDIR /data
# Bans, spent tokens and undelivered results go in /data/tickback, even if the root file system is read-only.
ENV XDG_STATE_HOME=/data
VOLUME /data
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# A scraper cannot reach the default, which is loopback. The health check reads this variable too.
ENV TICKBACK_ADMIN=0.0.0.0:7780
EXPOSE 7777/udp 7780/tcp
HEALTHCHECK --interval=5s --timeout=3s --start-period=5s CMD ["/usr/local/bin/tickback", "health"]
ENTRYPOINT ["/usr/local/bin/tickback"]
CMD ["serve"]
