replicas: 1
# With none, one is generated.
password: ""
