# A Ray node: the kit's whole source over Ray and the libraries of the services that spread.
ARG BASE
FROM ${BASE}
ARG TAG
ENV PYTHONPATH=/opt/echo/src:/opt/echo/site PYTHONUNBUFFERED=1 HOME=/tmp ECHO_CACHE_DIR=/cache \
    ECHO_IMAGE=${TAG}
ENTRYPOINT ["python3", "-m", "echo_orchestrator.runtimes.ray.node"]
COPY root /
RUN ["python3", "-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash", "/opt/echo/src"]
USER 65532:65532
