# The agent's interpreter and driver. Its code is copied in for each run.
ARG BASE
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3 python3-pymysql \
 && rm -rf /var/lib/apt/lists/*
