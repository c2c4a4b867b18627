"""The processes of an installation: web, worker and watcher. They share nothing but Postgres and Redis."""
