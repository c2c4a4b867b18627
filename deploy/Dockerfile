# From the repository's root: docker build -f deploy/Dockerfile -t leastwise .
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
COPY . /source
RUN python -m venv /opt/leastwise \
 && /opt/leastwise/bin/pip install --no-cache-dir --constraint /source/requirements.txt /source
# Conda writes the prefix into its programs, so they keep this path in the image.
RUN /opt/leastwise/bin/python -m extensions.programs /opt/programs "kubernetes-helm 4.*" "kustomize 5.*" "git 2.*"

FROM ${BASE}
COPY --from=build /opt/leastwise /opt/leastwise
COPY --from=build /opt/programs /opt/programs
ENV LEASTWISE_HELM=/opt/programs/bin/helm \
    LEASTWISE_KUSTOMIZE=/opt/programs/bin/kustomize \
    LEASTWISE_GIT=/opt/programs/bin/git
# Only /tmp need be writable.
ENV PATH=/opt/leastwise/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
USER 65532:65532
EXPOSE 8000
ENTRYPOINT ["leastwise"]
CMD ["web", "--bind", "0.0.0.0:8000"]
