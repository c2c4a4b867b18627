"""Rules in plain words."""

from extensions.rbac.rules import Rule


def where(namespace: str) -> str:
    return f"in {namespace}" if namespace else "cluster-wide"


def describe_rule(rule: Rule) -> str:
    """For a scoped rule: "get, list secrets in ops"."""
    verbs = "do anything to" if "*" in rule["verbs"] else ", ".join(rule["verbs"])
    if urls := rule.get("nonResourceURLs"):
        return f"{verbs} the URLs {', '.join(urls)}"
    resources = "every resource" if "*" in rule["resources"] else ", ".join(rule["resources"])
    group = {"": "", "*": " of every API group"}.get(rule["apiGroups"][0], f" of {rule['apiGroups'][0]}")
    names = f" named {', '.join(rule['resourceNames'])}" if "resourceNames" in rule else ""
    return f"{verbs} {resources}{group}{names} {where(rule['namespace'])}"
