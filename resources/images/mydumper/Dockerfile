# Debian 12 is the last release that carries mydumper.
ARG BASE
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends mydumper \
 && rm -rf /var/lib/apt/lists/*
