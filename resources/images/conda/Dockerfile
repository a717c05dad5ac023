# A server from conda-forge: the same build that the local runtime runs. It is downloaded on the host
# and copied in, because a build container lacks the host's certificates.
ARG BASE
FROM ${BASE}
COPY software /opt/software
ENV PATH=/opt/software/bin:$PATH
