# radare2. Debian has it in unstable only, so that suite is added from the base's own mirror.
# Without the links in libradare2-dev, r2 does not start.
ARG BASE=debian:stable-slim
FROM ${BASE}
RUN apt-get update \
 && if ! apt-cache show libradare2-dev >/dev/null 2>&1; then \
      mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1) \
      && echo "deb $mirror unstable main" > /etc/apt/sources.list.d/unstable.list \
      && apt-get update; \
    fi \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends radare2 libradare2-dev \
 && apt-get clean && rm -rf /var/lib/apt/lists/* \
 && r2 -v
