# baksmali and procyon; and jadx (its release zip) and cfr (its jar) if they are in extras/.
ARG BASE=debian:stable-slim
FROM ${BASE}
# The Java runtime does not install without its manual folder, which slim images lack.
RUN mkdir -p /usr/share/man/man1 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends default-jre-headless libsmali-java procyon-decompiler unzip \
 && apt-get clean && rm -rf /var/lib/apt/lists/*
COPY extras/ /opt/extras/
RUN set -e; cd /opt/extras; \
    if [ -f jadx ]; then \
      unzip -q jadx -d /opt/jadx; rm jadx; chmod -R a+rX /opt/jadx; chmod 755 /opt/jadx/bin/jadx; \
      ln -s /opt/jadx/bin/jadx /usr/local/bin/jadx; \
    fi; \
    if [ -f cfr ]; then \
      unzip -qt cfr; mv cfr /opt/cfr.jar; \
      printf '#!/bin/sh\nexec java -jar /opt/cfr.jar "$@"\n' > /usr/local/bin/cfr; chmod 755 /usr/local/bin/cfr; \
    fi
