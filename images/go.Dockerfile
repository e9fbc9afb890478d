# Runs go test, with cgo.
ARG BASE=debian:stable-slim
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends golang-go gcc libc6-dev \
 && apt-get clean && rm -rf /var/lib/apt/lists/*
