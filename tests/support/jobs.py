from extensions.jobs.dispatch import sweep


def swept(kind):
    """The ids of the rows that a sweep sends."""
    return [row.pk for row in sweep(kind)]
