"""The grant that stands on a cluster. An administrator has applied it, so a new grant may keep what it allows."""

from collections.abc import Callable, Iterable
from functools import cached_property

from extensions.locks.grants import WRITING, writable
from extensions.locks.lock import APPROVED, NEVER_PRUNED, lock_keys, stamp_of
from extensions.locks.policy import Place, approved_by, binding_spec, held_by, is_intact, lock_name, tables_in
from extensions.manifests.objects import Manifest, ObjectKey, owner_of
from extensions.manifests.values import digest
from extensions.rbac.grant import RESERVED_PREFIX
from extensions.rbac.objects import RBAC_GROUP, is_role, username_of
from extensions.rbac.rules import Permission, permissions_of

Find = Callable[[Place], Manifest | None]  # the object on the cluster


def installer_role(extension: str) -> str:
    return f"{RESERVED_PREFIX}{extension}:installer"


def rights_in(objects: Iterable[Manifest], extension: str) -> dict[ObjectKey, set[Permission]]:
    """Of each of the installer's roles."""
    keyed = ((ObjectKey.of(each), each) for each in objects)
    return {
        key: set(permissions_of(each.get("rules"), key.namespace))
        for key, each in keyed
        if is_role(key) and key.name == installer_role(extension)
    }


class Standing:
    def __init__(self, extension: str, rbac: Iterable[Manifest], find: Find) -> None:
        self.extension, self.find, self._rbac = extension, find, list(rbac)
        self.roles = rights_in(self._rbac, extension)
        self.rights = {right for rights in self.roles.values() for right in rights}

    @cached_property
    def policy(self) -> Manifest | None:
        """The lock, if it is in force and nobody has edited it."""
        keys = lock_keys(self.extension).items()
        policy, binding = (self.find(Place(key.group, plural, "", key.name)) for key, plural in keys)
        is_bound = binding and binding.get("spec") == binding_spec(lock_name(self.extension))
        return policy if policy and is_bound and is_intact(policy) else None

    @cached_property
    def tables(self) -> dict[Place, list[str]]:
        return tables_in(self.policy) if self.policy else {}

    @property
    def approves(self) -> list[str]:
        """Empty where nothing is locked."""
        return approved_by(self.policy) if self.policy else []

    @property
    def usernames(self) -> list[str]:
        return held_by(self.policy) if self.policy else []

    @cached_property
    def locked_roles(self) -> dict[ObjectKey, set[Permission]]:
        """Without those that an unlocked grant has left, as it does when only the first part of a lock is applied."""
        locked = {key: rights for key, rights in self.roles.items() if all(map(self._suits_a_lock, rights))}
        is_whole = self.approves and all(key in locked for key in self.roles if not key.namespace)
        return locked if is_whole else {}

    def holders(self, role: ObjectKey) -> set[str]:
        """The users that the grant binds one of its roles to."""
        wanted = role._replace(kind=f"{role.kind}Binding")
        bindings = (each for each in self._rbac if ObjectKey.of(each) == wanted)
        subjects = (subject for binding in bindings for subject in binding.get("subjects") or ())
        return {username_of(subject, role.namespace) or str(subject["name"]) for subject in subjects}

    def owned(self, place: Place) -> Manifest | None:
        found = self.find(place)
        return found if found and owner_of(found["metadata"]) == self.extension else None

    def has_applied(self, manifest: Manifest, place: Place) -> bool:
        """Whether an earlier grant held this very object. Its stamp is its digest, and no installer can change one."""
        marks = manifest["metadata"].get("annotations") or {}
        own = {name: text for name, text in marks.items() if name != APPROVED}
        unmarked = {name: text for name, text in own.items() if NEVER_PRUNED.get(name) != text}
        forms = (manifest | {"metadata": manifest["metadata"] | {"annotations": each}} for each in (unmarked, own))
        if not (stamp := stamp_of(manifest["metadata"])) or not any(digest(form)[:31] == stamp for form in forms):
            return False
        return bool(self.approves and (found := self.owned(place)) and stamp_of(found["metadata"]) == stamp)

    def _suits_a_lock(self, right: Permission) -> bool:
        if right.verb not in WRITING:
            return right.verb in ("get", "list", "watch", "delete")
        if right.name is None:
            return (right.group, right.resource) == ("events.k8s.io", "events")
        return right.group != RBAC_GROUP and writable([right]) <= self.tables.keys()
