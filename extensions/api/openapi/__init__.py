"""The OpenAPI document: how it is derived from the views, and how it is served."""
