ARG BASE=debian:12-slim

FROM ${BASE} AS build
COPY . /src
RUN /src/dev package

FROM ${BASE}
RUN --mount=from=build,source=/src/build/package,target=/package \
    apt-get update -qq && \
    apt-get install -qq --no-install-recommends ca-certificates /package/muster_*.deb && \
    rm -rf /var/lib/apt/lists/*
USER 65532:65532
EXPOSE 8080 9443
ENTRYPOINT ["/usr/bin/muster"]
CMD ["run", "--listen=:8080"]
