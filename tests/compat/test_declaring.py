import pytest
from django.core.exceptions import ValidationError

from extensions.compat.declaring import prepare
from extensions.web.forms.extensions import SourceForm


def test_prepare_registers_what_is_new_and_says_whether_there_was_any(administrator, operator):
    typed = {"namespace": "fresh", "watch_namespaces": [], "service_account": "installer"}
    assert prepare(administrator, operator.cluster, typed) == (None, True)
    assert operator.cluster.service_accounts.filter(namespace="fresh", name="installer").exists()
    assert prepare(administrator, operator.cluster, typed) == (None, False)


def test_the_source_form_still_cleans_a_version_by_that_name(administrator):
    form = SourceForm(user=administrator)
    form.cleaned_data = {"version": "1.2.x"}
    assert form.clean_version() == "1.2.x"
    form.cleaned_data = {"version": "newest"}
    with pytest.raises(ValidationError, match="newest"):
        form.clean_version()
