FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY migrations migrations
COPY models models
RUN python -m venv /opt/bndrift && /opt/bndrift/bin/pip install --no-cache-dir .

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin bndrift \
    && install -d -o bndrift /data
COPY --from=build /opt/bndrift /opt/bndrift
# On this address the service does not start without a token, such as BNDRIFT_ADMIN_TOKEN.
ENV PATH=/opt/bndrift/bin:$PATH \
    BNDRIFT_HOST=0.0.0.0 \
    BNDRIFT_PORT=8000 \
    BNDRIFT_DATABASE=sqlite:////data/bndrift.db
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
# http.client takes no notice of proxy variables, which would send the check elsewhere.
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s CMD ["python", "-c", "\
import http.client, os, sys; \
service = http.client.HTTPConnection('127.0.0.1', int(os.environ['BNDRIFT_PORT'])); \
service.request('GET', '/healthz'); \
sys.exit(service.getresponse().status != 200)"]
CMD ["bndrift", "serve"]
