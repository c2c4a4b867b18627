"""What Kubernetes gives to every service account. It says nothing about one of them, so surveys leave it out."""

from extensions.rbac.rules import PermissionSet, Rule, permissions_of

PUBLIC_PATHS = ("/api", "/apis", "/openapi", "/version", "/.well-known/openid-configuration", "/openid/v1/jwks")
RULES: list[Rule] = [
    {
        "apiGroups": ["authorization.k8s.io"],
        "resources": ["selfsubjectaccessreviews", "selfsubjectrulesreviews"],
        "verbs": ["create"],
    },
    {"apiGroups": ["authentication.k8s.io"], "resources": ["selfsubjectreviews"], "verbs": ["create"]},
    {"apiGroups": ["certificates.k8s.io"], "resources": ["clustertrustbundles"], "verbs": ["get", "list", "watch"]},
    {"nonResourceURLs": [*PUBLIC_PATHS, *(f"{path}/*" for path in PUBLIC_PATHS)], "verbs": ["get"]},
    {"nonResourceURLs": ["/healthz", "/livez", "/readyz"], "verbs": ["get"]},
]
EVERYONES = PermissionSet(permissions_of(RULES))
