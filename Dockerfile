FROM python:3.13.7-slim-bookworm AS build
RUN python -m venv /opt/thence
COPY . /source
RUN /opt/thence/bin/pip install --no-cache-dir -c /source/requirements.lock /source

FROM python:3.13.7-slim-bookworm
RUN useradd --uid 10001 --create-home thence && install -d -o thence -m 700 /data
COPY --from=build /opt/thence /opt/thence
ENV PATH=/opt/thence/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    THENCE_HOME=/data \
    THENCE_CACHE=/home/thence/cache \
    THENCE_LOG_FORMAT=json
USER thence
WORKDIR /home/thence

# The default embedding model is part of the image, so that a container starts with no download.
RUN python -c "from thence.pipeline.index.model_files import fetch_model; \
from thence.pipeline.settings import Settings; fetch_model(Settings())"

EXPOSE 8765
ENTRYPOINT ["thence"]
CMD ["--help"]
