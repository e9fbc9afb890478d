# Once, as root on the host:
#   install -d -o 10001 -g 10001 -m 0700 /var/lib/glovebox-server /var/lib/glovebox-cases
#   install -d -g 10001 -m 2750 /var/lib/glovebox-results
# Then:
#   export DOCKER_GID=$(stat -c %g /var/run/docker.sock)
#   docker compose -f deploy/compose.yaml up -d
name: glovebox

x-common: &common
  build: ..
  image: glovebox
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  configs: [{source: operator, target: /etc/glovebox/config.toml}]

services:
  server:
    <<: *common
    # Plain HTTP, so the port is published on the host's loopback only.
    command: [serve, --http, "0.0.0.0:8765", --behind-proxy, --workspace, /cases]
    ports: ["127.0.0.1:8765:8765"]
    stop_grace_period: 90s
    group_add: ["${DOCKER_GID:?set it to the group of /var/run/docker.sock}"]
    volumes:
      # Whoever can use this socket is root on the host.
      - /var/run/docker.sock:/var/run/docker.sock
      - /var/lib/glovebox-server:/var/lib/glovebox-server
      - /var/lib/glovebox-cases:/cases
      - /var/lib/glovebox-results:/var/lib/glovebox-results:ro

  # Reads the host's files every night. It cannot see the host's processes.
  assess:
    <<: *common
    command: [assess, --root, /host, --only-new, --schedule, "0 3 * * *", --state-dir, /var/lib/glovebox]
    user: "0:0"
    working_dir: /
    cap_add: [DAC_READ_SEARCH]
    volumes:
      - /:/host:ro
      - /var/lib/glovebox-results:/var/lib/glovebox-results
      - assessments:/var/lib/glovebox

configs:
  operator:
    file: ./container.toml

volumes:
  assessments:
