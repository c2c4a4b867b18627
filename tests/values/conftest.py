from tests.api.conftest import admin_api, api_of, declaration, lab, teammate_api
from tests.gitops.conftest import leastwise

__all__ = ["admin_api", "api_of", "declaration", "lab", "leastwise", "teammate_api"]
