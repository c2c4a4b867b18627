# From the repository's root: docker build -f deploy/Dockerfile -t leastwise .
ARG BASE=python:3.13-slim

FROM ${BASE} AS dependencies
COPY pyproject.toml /
RUN python3 -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
      < /pyproject.toml > /dependencies.txt

FROM ${BASE}
WORKDIR /usr/src/leastwise

# What Leastwise depends on comes first, so that a change to its source leaves this layer as it is.
# Conda writes the prefix into its programs, so they must stay at this path. Fetching with Git needs no Perl.
COPY --from=dependencies /dependencies.txt ./
COPY requirements.txt extensions/programs/__main__.py ./
RUN python3 -m venv /opt/leastwise \
 && /opt/leastwise/bin/pip install --no-cache-dir --constraint requirements.txt --requirement dependencies.txt \
 && /opt/leastwise/bin/python __main__.py /opt/programs "kubernetes-helm 4.*" "kustomize 5.*" "git 2.*" "cosign 3.*" "tini 0.*" \
 && rm __main__.py dependencies.txt \
 && cd /opt/programs && rm -rf include man lib/perl5 share/doc share/locale share/man

COPY . .
RUN /opt/leastwise/bin/pip install --no-cache-dir --no-deps .

# Only /tmp need be writable.
ENV LEASTWISE_HELM=/opt/programs/bin/helm \
    LEASTWISE_KUSTOMIZE=/opt/programs/bin/kustomize \
    LEASTWISE_GIT=/opt/programs/bin/git \
    LEASTWISE_COSIGN=/opt/programs/bin/cosign \
    PATH=/opt/leastwise/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
WORKDIR /
USER 65532:65532
EXPOSE 8000
# Git leaves an orphan each time that a fetch fails, and only the first process can reap it.
ENTRYPOINT ["/opt/programs/bin/tini", "--", "leastwise"]
CMD ["web", "--bind", "0.0.0.0:8000"]
