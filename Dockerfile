FROM python:3.12-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY service service
COPY training training
COPY models models
RUN python -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.12-slim
RUN useradd --uid 10001 --no-create-home pricer && install --directory --owner pricer /models
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH DIAMOND_PRICER_HOST=0.0.0.0 DIAMOND_PRICER_PORT=8000 DIAMOND_PRICER_MODELS=/models
USER 10001
VOLUME /models
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=5s CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['DIAMOND_PRICER_PORT'])); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["diamond-pricer"]
CMD ["serve"]
