# From the repository's root: docker build -t leastwise.test/sample-operator:1.0.0 examples/operator
ARG BASE=python:3.13-slim

FROM ${BASE}
COPY noticeboard.py /opt/noticeboard.py
USER 65532:65532
ENTRYPOINT ["python3", "/opt/noticeboard.py"]
CMD ["run"]
