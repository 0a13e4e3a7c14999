# One repository, installed in place and committed, with no history before that commit.
ARG BASE
FROM ${BASE}
COPY wheels /opt/wheels
RUN PYTHONPATH="$(echo /opt/wheels/pip-*.whl)" \
    python -m pip install -q --no-index --no-deps --no-cache-dir --ignore-installed /opt/wheels/*.whl
COPY source /testbed
ARG PACKAGE
RUN if [ -f setup.py ]; then python -m pip install -q --no-index --no-deps --no-build-isolation -e .; \
    else echo /testbed > /opt/tools/lib/python3.11/site-packages/testbed.pth; fi \
 && python -c "import ${PACKAGE}" \
 && git init -q -b main \
 && printf '%s\n' __pycache__ .pytest_cache >> .git/info/exclude \
 && git add --force -- . ':!*.pyc' \
 && git -c user.name=base -c user.email= -c gc.auto=0 commit -q -m "The base files"
