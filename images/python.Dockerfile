# Runs pytest and unittest.
ARG BASE=debian:stable-slim
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3 python3-pytest \
 && apt-get clean && rm -rf /var/lib/apt/lists/*
