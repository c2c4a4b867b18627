from extensions.compat.declaring import prepare


def test_prepare_registers_what_is_new_and_says_whether_there_was_any(administrator, operator):
    typed = {"namespace": "fresh", "watch_namespaces": [], "service_account": "installer"}
    assert prepare(administrator, operator.cluster, typed) == (None, True)
    assert operator.cluster.service_accounts.filter(namespace="fresh", name="installer").exists()
    assert prepare(administrator, operator.cluster, typed) == (None, False)
