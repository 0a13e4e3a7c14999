# Python 3.11, git and patch, under every instance that the kit builds. The host installs them
# into the build context from tools.lock.json, so the build itself needs no network.
ARG BASE
FROM ${BASE}
COPY tools /opt/tools
ENV PATH=/opt/tools/bin:/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8
RUN git config --system safe.directory /testbed
WORKDIR /testbed
