# From the repository's root:
#   docker build -f deploy/Dockerfile -t groundwatch:0.1.0 .                 models baked in; needs no network to run
#   docker build -f deploy/Dockerfile -t groundwatch:0.1.0 --target slim .   models fetched when a scorer starts
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/groundwatch && /opt/groundwatch/bin/pip install --no-cache-dir -c constraints.txt ".[server]"

FROM build AS models
RUN /opt/groundwatch/bin/groundwatch models /models && chmod -R a+rX /models

FROM python:3.11-slim AS slim
RUN useradd --uid 10001 --create-home groundwatch && install -d -o groundwatch /data
COPY --from=build /opt/groundwatch /opt/groundwatch
ENV PATH=/opt/groundwatch/bin:$PATH PYTHONUNBUFFERED=1 GROUNDWATCH_HOST=0.0.0.0
USER 10001
WORKDIR /data
EXPOSE 4317 4318
ENTRYPOINT ["groundwatch"]
CMD ["serve", "--data-dir", "/data"]

FROM slim AS baked
COPY --from=models /models /models
ENV GROUNDWATCH_MODELS_DIR=/models
