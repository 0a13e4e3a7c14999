# The kit's services, each with the least that it needs. `echo-exam` fills in the variables and
# builds the images; `make up` starts services by hand.

x-confined: &confined
  user: "${ECHO_USER:?use make up or echo-exam, which set these variables}"
  init: true
  read_only: true
  cap_drop: [ALL]
  # Under SELinux a labelled container could read no mount or secret, unless the user's own files
  # were relabelled.
  security_opt: ["no-new-privileges:true", "label=disable"]
  tmpfs: ["/tmp:size=256m"]
  pids_limit: 128
  mem_limit: 2g
  stop_grace_period: 5s
  healthcheck:
    test: [CMD, python3, -I, -S, /opt/echo/src/echo_core/probe.py]
    interval: 20s
    timeout: 20s
    retries: 3
    start_period: 60s

# An internal network still reaches the host through its gateway, unless the bridge has no address.
x-closed: &closed
  internal: true
  driver_opts:
    com.docker.network.bridge.inhibit_ipv4: "true"

# The Docker socket is root on the host. Only the `swebench` profile has it.
x-docker: &docker
  profiles: [swebench]
  group_add: ["${ECHO_DOCKER_GROUP}"]
  volumes:
    - { type: bind, source: "${ECHO_DOCKER_SOCKET}", target: /var/run/docker.sock }

services:
  orchestrator:
    <<: *confined
    image: "${ECHO_ORCHESTRATOR_IMAGE}"
    mem_limit: 8g
    working_dir: /work
    environment:
      ECHO_CONFIG_DIR: /run/secrets
      ECHO_TOKEN_FILE: /run/secrets/orchestrator.token
      ECHO_RUNTIME: "${ECHO_RUNTIME}"
      ECHO_RELAY_URL: http://relay:8700
      ECHO_RELAY_TOKEN_FILE: /run/secrets/relay.token
      ECHO_FIREWALL_URL: http://firewall:8700
      ECHO_FIREWALL_TOKEN_FILE: /run/secrets/firewall.token
      ECHO_GRADER_URL: http://grader:8700
      ECHO_GRADER_TOKEN_FILE: /run/secrets/grader.token
      ECHO_GUARD_URL: http://guard:8700
      ECHO_GUARD_TOKEN_FILE: /run/secrets/guard.token
      ECHO_HARNESS_URL: http://harness:8700
      ECHO_HARNESS_TOKEN_FILE: /run/secrets/harness.token
      ECHO_WORKSPACE_URL: http://workspace:8700
      ECHO_WORKSPACE_TOKEN_FILE: /run/secrets/workspace.token
      ECHO_MEMX_URL: http://memx:8700
      ECHO_MEMX_TOKEN_FILE: /run/secrets/memx.token
      ECHO_SANDBOX_URL: http://sandbox:8700
      ECHO_SANDBOX_TOKEN_FILE: /run/secrets/sandbox.token
      ECHO_GAMES_URL: http://games:8700
      ECHO_GAMES_TOKEN_FILE: /run/secrets/games.token
    secrets:
      - receipts.key
      - seal.key
      - orchestrator.token
      - relay.token
      - firewall.token
      - grader.token
      - guard.token
      - harness.token
      - workspace.token
      - memx.token
      - sandbox.token
      - games.token
    volumes:
      - { type: bind, source: "${ECHO_WORK_DIR}", target: /work/runs }
    networks: [relay, firewall, grader, guard, harness, workspace, memx, sandbox, games]

  relay:
    <<: *confined
    image: "${ECHO_RELAY_IMAGE}"
    mem_limit: "${ECHO_RELAY_MEMORY:-4g}"
    pids_limit: 512
    environment:
      ECHO_TOKEN_FILE: /run/secrets/relay.token
      OPENROUTER_KEY_FILE: /run/secrets/openrouter.key
      OPENAI_KEY_FILE: /run/secrets/openai.key
      OPENROUTER_BASE_URL:
      OPENAI_BASE_URL:
    secrets: [relay.token, openrouter.key, openai.key]
    volumes:
      - { type: bind, source: "${ECHO_MODELS_DIR}", target: /cache/models, read_only: true }
    networks: [relay, relay-out]

  firewall:
    <<: *confined
    image: "${ECHO_FIREWALL_IMAGE}"
    environment:
      ECHO_TOKEN_FILE: /run/secrets/firewall.token
      ECHO_CONTACT:
      ECHO_WIKIPEDIA_URL:
    secrets: [firewall.token]
    volumes:
      - { type: bind, source: "${ECHO_CORPORA_DIR}", target: /cache/corpora, read_only: true }
      - { type: bind, source: "${ECHO_READERS_DIR}", target: /cache/readers, read_only: true }
    networks: [firewall, firewall-out]

  grader:
    <<: *confined
    image: "${ECHO_GRADER_IMAGE}"
    environment:
      ECHO_TOKEN_FILE: /run/secrets/grader.token
    secrets: [grader.token]
    networks: [grader]

  guard:
    <<: *confined
    image: "${ECHO_GUARD_IMAGE}"
    profiles: [swebench]
    environment:
      ECHO_TOKEN_FILE: /run/secrets/guard.token
      ECHO_WORKSPACE_URL: http://workspace:8700
      ECHO_WORKSPACE_TOKEN_FILE: /run/secrets/workspace.token
    secrets: [guard.token, workspace.token]
    networks: [guard, workspace]

  harness:
    <<: [*docker, *confined]
    image: "${ECHO_HARNESS_IMAGE}"
    mem_limit: 8g
    pids_limit: 1024
    environment:
      ECHO_TOKEN_FILE: /run/secrets/harness.token
    secrets: [harness.token]
    networks: [harness]

  workspace:
    <<: [*docker, *confined]
    image: "${ECHO_WORKSPACE_IMAGE}"
    environment:
      ECHO_TOKEN_FILE: /run/secrets/workspace.token
    secrets: [workspace.token]
    networks: [workspace]

  memx:
    <<: *confined
    image: "${ECHO_MEMX_IMAGE}"
    profiles: [memx]
    mem_limit: 8g
    pids_limit: 512
    environment:
      ECHO_TOKEN_FILE: /run/secrets/memx.token
      ECHO_MEMX_WORKERS:
    secrets: [memx.token]
    networks: [memx]

  # A secret would be a mount, so the sandbox knows its token by the digest alone.
  sandbox:
    <<: *confined
    image: "${ECHO_SANDBOX_IMAGE}"
    profiles: [arc]
    security_opt: ["no-new-privileges:true"]
    tmpfs: []
    ipc: none
    mem_limit: 4g # twelve programs, each with all of its address space filled
    memswap_limit: 4g
    cpu_quota: 400000 # four cores; `cpus` would refuse a machine with fewer
    environment:
      ECHO_TOKEN_SHA256: "${ECHO_SANDBOX_TOKEN_SHA256}"
    networks: [sandbox]

  # Without Landlock a game could read a secret's file, so this service too knows its token
  # by the digest alone.
  games:
    <<: *confined
    image: "${ECHO_GAMES_IMAGE}"
    profiles: [arc]
    mem_limit: 8g
    pids_limit: 512
    environment:
      ECHO_TOKEN_SHA256: "${ECHO_GAMES_TOKEN_SHA256}"
      ECHO_GAME_STEP_S:
    volumes:
      - { type: bind, source: "${ECHO_GAMES_DIR}", target: /cache/games, read_only: true }
    networks: [games]

networks:
  relay: *closed
  firewall: *closed
  grader: *closed
  guard: *closed
  harness: *closed
  workspace: *closed
  memx: *closed
  sandbox: *closed
  games: *closed
  relay-out: {}
  firewall-out: {}

# Readable files in a folder that only the user can enter: Compose cannot set a secret's owner.
secrets:
  orchestrator.token: { file: "${ECHO_SECRETS_DIR}/orchestrator.token" }
  relay.token: { file: "${ECHO_SECRETS_DIR}/relay.token" }
  firewall.token: { file: "${ECHO_SECRETS_DIR}/firewall.token" }
  grader.token: { file: "${ECHO_SECRETS_DIR}/grader.token" }
  guard.token: { file: "${ECHO_SECRETS_DIR}/guard.token" }
  harness.token: { file: "${ECHO_SECRETS_DIR}/harness.token" }
  workspace.token: { file: "${ECHO_SECRETS_DIR}/workspace.token" }
  memx.token: { file: "${ECHO_SECRETS_DIR}/memx.token" }
  sandbox.token: { file: "${ECHO_SECRETS_DIR}/sandbox.token" }
  games.token: { file: "${ECHO_SECRETS_DIR}/games.token" }
  receipts.key: { file: "${ECHO_SECRETS_DIR}/receipts.key" }
  seal.key: { file: "${ECHO_SECRETS_DIR}/seal.key" }
  openrouter.key: { file: "${ECHO_SECRETS_DIR}/openrouter.key" }
  openai.key: { file: "${ECHO_SECRETS_DIR}/openai.key" }
