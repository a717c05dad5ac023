# The programs that keep backups in a repository. rclone carries plain files to S3, and encrypts them.
ARG BASE
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends borgbackup rclone restic \
 && rm -rf /var/lib/apt/lists/*
