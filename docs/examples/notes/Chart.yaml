apiVersion: v2
name: notes
version: 1.0.0
description: A made-up server with a generated password and a hook, to try charts with
