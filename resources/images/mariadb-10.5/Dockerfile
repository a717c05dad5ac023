# Debian 11 carries MariaDB 10.5, the last with TokuDB in its source. No package of the engine is left,
# so it is compiled from the source package, for the server of that very version.
ARG BASE
FROM ${BASE} AS server
ENV DEBIAN_FRONTEND=noninteractive
# The release's support has ended. Debian's archive keeps its last point release for good, but the mirrors drop
# it, and with it the security updates. So every package is that release's, and a mirror is only the fallback.
RUN mirror=$(awk '$1 == "deb" && $3 == "bullseye" { print $2; exit }' /etc/apt/sources.list) \
 && for source in "$(echo "$mirror" | sed 's,//deb\.,//archive.,')" "$mirror"; do \
      echo "deb $source bullseye main" > /etc/apt/sources.list; \
      if apt-get update --error-on=any -o Acquire::http::Timeout=20; then break; fi; \
    done \
 && printf 'Package: *\nPin: release n=bullseye\nPin-Priority: 1001\n' > /etc/apt/preferences \
 && apt-get dist-upgrade -y --allow-downgrades \
 && apt-get install -y --no-install-recommends mariadb-server mariadb-backup libjemalloc2 lz4 xz-utils zstd \
 && ln -s /usr/lib/*/libjemalloc.so.2 /usr/local/lib/ \
 && rm -rf /var/lib/mysql/*

FROM server AS tokudb
WORKDIR /build
# Its old copy of snappy overlaps unaligned copies, which these optimisations turn into corrupt blocks.
ENV CXXFLAGS="-fno-strict-aliasing -fno-tree-vectorize"
# TokuDB exists only for x86-64. Elsewhere the image holds the server alone.
RUN mkdir plugin && if [ "$(uname -m)" = x86_64 ]; then \
      sed -n 's/^deb /deb-src /p' /etc/apt/sources.list > /etc/apt/sources.list.d/source.list \
   && apt-get update \
   && apt-get install -y --no-install-recommends bison cmake dpkg-dev g++ libaio-dev libjemalloc-dev \
        libncurses-dev libpcre2-dev libssl-dev make zlib1g-dev \
   && apt-get source "mariadb-10.5=$(dpkg-query -W -f '${Version}' mariadb-server-10.5)" \
   && cmake -S mariadb-10.5-*/ -B objects -DBUILD_CONFIG=mysql_release -DCMAKE_BUILD_TYPE=Release \
        -DPLUGIN_TOKUDB=DYNAMIC -DWITH_JEMALLOC=yes -DWITH_SSL=system -DWITH_ZLIB=system -DWITH_PCRE=system \
        $(printf -- '-DPLUGIN_%s=NO ' AUTH_PAM AUTH_PAM_V1 ROCKSDB MROONGA COLUMNSTORE SPIDER CONNECT OQGRAPH SPHINX) \
   && make -C objects -j "$(nproc)" tokudb \
   && strip -o plugin/ha_tokudb.so objects/storage/tokudb/ha_tokudb.so; \
    fi

FROM server
COPY --from=tokudb /build/plugin/ /usr/lib/mysql/plugin/
# TokuDB needs jemalloc. InnoDB gets it too, so that it is a fair control.
ENV LD_PRELOAD=/usr/local/lib/libjemalloc.so.2
