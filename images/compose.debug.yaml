# For `make up` only: ports on loopback. A container needs a network that is not internal for that,
# so under this overlay every service has a way out.

x-quick: &quick
  interval: 2s

services:
  orchestrator:
    ports: ["127.0.0.1:${ECHO_ORCHESTRATOR_PORT:-8700}:8700"]
    networks: [orchestrator-out]
    healthcheck: *quick
  relay:
    ports: ["127.0.0.1:${ECHO_RELAY_PORT:-8701}:8700"]
    healthcheck: *quick
  firewall:
    ports: ["127.0.0.1:${ECHO_FIREWALL_PORT:-8702}:8700"]
    healthcheck: *quick
  grader:
    ports: ["127.0.0.1:${ECHO_GRADER_PORT:-8703}:8700"]
    networks: [grader-out]
    healthcheck: *quick
  guard:
    ports: ["127.0.0.1:${ECHO_GUARD_PORT:-8704}:8700"]
    networks: [guard-out]
    healthcheck: *quick
  harness:
    ports: ["127.0.0.1:${ECHO_HARNESS_PORT:-8705}:8700"]
    networks: [harness-out]
    healthcheck: *quick
  workspace:
    ports: ["127.0.0.1:${ECHO_WORKSPACE_PORT:-8706}:8700"]
    networks: [workspace-out]
    healthcheck: *quick
  memx:
    ports: ["127.0.0.1:${ECHO_MEMX_PORT:-8707}:8700"]
    networks: [memx-out]
    healthcheck: *quick
  sandbox:
    ports: ["127.0.0.1:${ECHO_SANDBOX_PORT:-8708}:8700"]
    networks: [sandbox-out]
    healthcheck: *quick
  games:
    ports: ["127.0.0.1:${ECHO_GAMES_PORT:-8709}:8700"]
    networks: [games-out]
    healthcheck: *quick

networks:
  orchestrator-out: {}
  grader-out: {}
  guard-out: {}
  harness-out: {}
  workspace-out: {}
  memx-out: {}
  sandbox-out: {}
  games-out: {}
