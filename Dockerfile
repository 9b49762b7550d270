# It needs glibc 2.28 or newer, Python 3.11 or newer, venv and a shell. Alpine has no wheel of numba.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH
WORKDIR /source

# Dependencies get a layer of their own, which a change to the source leaves cached.
COPY pyproject.toml constraints.txt ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
        > requirements.txt \
    && pip install -c constraints.txt -r requirements.txt
COPY README.md ./
COPY app app
RUN pip install --no-deps .

WORKDIR /opt/nearkin
COPY deploy/prepare.py /source/
# Readable by all, since the bundled models are public and the container may run as any user.
RUN NUMBA_CACHE_DIR=/opt/nearkin/kernels python /source/prepare.py models && chmod -R a+rX .
COPY deploy/entrypoint.sh ./

FROM ${BASE_IMAGE}
COPY --from=build /opt/venv /opt/venv
COPY --from=build /opt/nearkin /opt/nearkin
ENV PATH=/opt/venv/bin:$PATH NUMBA_CACHE_DIR=/tmp/nearkin-kernels NEARKIN_HOST=0.0.0.0 NEARKIN_PORT=8000
WORKDIR /opt/nearkin
USER 10001:10001
EXPOSE 8000
# The start period allows for compiling the kernels again on another kind of processor.
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s CMD ["python", "-c", \
    "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['NEARKIN_PORT'])); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["sh", "/opt/nearkin/entrypoint.sh"]
CMD ["serve"]
