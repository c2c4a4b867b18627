from hypothesis import settings

pytest_plugins = [
    "tests.support.servers",
    "tests.support.cluster",
    "tests.support.registry",
    "tests.support.product",
    "tests.support.browser",
    "tests.support.quick",
    "tests.support.pace",
]

settings.register_profile("repeatable", derandomize=True, database=None, deadline=None)
settings.load_profile("repeatable")
