# Runs jest and node --test.
ARG BASE=debian:stable-slim
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends nodejs jest \
 && apt-get clean && rm -rf /var/lib/apt/lists/*
