# A service's own source over its libraries. The source comes late, so that a change of code
# repeats few steps.
ARG BASE
FROM ${BASE}
ARG SERVICE
ENV PYTHONPATH=/opt/echo/src:/opt/echo/site PYTHONUNBUFFERED=1 HOME=/tmp ECHO_SERVICE=${SERVICE} \
    ECHO_CACHE_DIR=/cache ECHO_LLAMA_SERVER=/opt/llama/bin/llama-server
CMD ["python3", "-m", "echo_core.launcher", "--container"]
COPY root /
RUN ["python3", "-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash", "/opt/echo/src"]
USER 65532:65532
