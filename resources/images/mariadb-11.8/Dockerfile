# Debian 13 carries MariaDB 11.8. Every page codec but zlib is a package of its own.
ARG BASE
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      lz4 xz-utils zstd \
      mariadb-server \
      mariadb-backup \
      mariadb-plugin-provider-bzip2 \
      mariadb-plugin-provider-lz4 \
      mariadb-plugin-provider-lzma \
      mariadb-plugin-provider-lzo \
      mariadb-plugin-provider-snappy \
      mariadb-plugin-rocksdb \
 && rm -rf /var/lib/apt/lists/* /var/lib/mysql/* /var/lib/mariadb/*
