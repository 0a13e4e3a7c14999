# A service's own source over its libraries, so that a change of code rebuilds only this.
ARG BASE
FROM ${BASE}
ARG SERVICE
COPY root /
RUN ["python3", "-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash", "/opt/echo/src"]
ENV PYTHONPATH=/opt/echo/src:/opt/echo/site PYTHONUNBUFFERED=1 HOME=/tmp ECHO_SERVICE=${SERVICE} \
    ECHO_CACHE_DIR=/cache ECHO_LLAMA_SERVER=/opt/llama/bin/llama-server
USER 65532:65532
CMD ["python3", "-m", "echo_core.launcher", "--container"]
