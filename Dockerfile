ARG BUILD_IMAGE=golang:1.26-bookworm
ARG RUN_IMAGE=debian:stable-slim

FROM ${BUILD_IMAGE} AS build
ARG GOPROXY
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make static

FROM ${RUN_IMAGE}
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/glovebox /usr/bin/glovebox
COPY deploy/container.toml /etc/glovebox/config.toml
RUN install -d -o 10001 -g 10001 -m 0700 /var/lib/glovebox-server /cases && install -d -g 10001 -m 2750 /var/lib/glovebox-results
# Sandbox jobs are siblings of this container, so mount this folder at the host's own path.
ENV GLOVEBOX_STATE_DIR=/var/lib/glovebox-server
USER 10001:10001
WORKDIR /cases
EXPOSE 8765
ENTRYPOINT ["glovebox"]
# This asks for --tls-cert and --tls-key, or --behind-proxy, before it serves.
CMD ["serve", "--http", "0.0.0.0:8765", "--workspace", "/cases"]
