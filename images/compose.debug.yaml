# For `make up` only: ports on loopback. A container needs a network that is not internal for that,
# so under this overlay the orchestrator and the grader have a way out.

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

networks:
  orchestrator-out: {}
  grader-out: {}
