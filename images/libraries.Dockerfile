# A service's libraries. The host installs them into the build context from images/requirements,
# with every hash checked, so the build itself needs no network.
ARG BASE
FROM ${BASE}
COPY root /
RUN ["python3", "-m", "compileall", "-qq", "-j0", "--invalidation-mode=unchecked-hash", "/opt/echo/site"]
