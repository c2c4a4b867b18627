import resource
from concurrent.futures import ThreadPoolExecutor

from controlplane.interpreter import with_roomy_stack


def dive(depth):
    return depth and dive(depth - 1)


def test_deep_calls_on_a_roomy_stack_map_no_memory_anew():
    def page_faults(dives):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        for _ in range(dives):
            dive(500)
        return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

    with ThreadPoolExecutor(1) as fresh:  # the test's own stack is roomy already
        assert fresh.submit(with_roomy_stack(page_faults), dives=2000).result() < 2000
