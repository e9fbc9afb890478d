# strings, readelf and objdump for every architecture, file and yara.
ARG BASE=debian:stable-slim
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends binutils-multiarch file yara \
 && apt-get clean && rm -rf /var/lib/apt/lists/*
