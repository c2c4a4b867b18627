"""A revision that no key opens says so, and its extension can still be given up."""

from cryptography.fernet import Fernet

from extensions.models import RevisionContent


def test_an_extension_whose_revisions_are_lost_says_why_and_can_be_orphaned(operator, admin_api):
    route = f"clusters/lab/extensions/{operator.install().name}/"
    RevisionContent.objects.update(sealed_data=Fernet(Fernet.generate_key()).encrypt(b"").decode())

    assert "no key in LEASTWISE_ENCRYPTION_KEYS opens it" in operator.run_pass().message
    assert "Put the former key back" in admin_api.call(409, "GET", f"{route}manifests/")["message"]
    operator.remove(policy="orphan")
    operator.await_removal()
    assert operator.get("ConfigMap", "settings")
