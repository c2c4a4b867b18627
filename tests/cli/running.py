"""Runs the `leastwise` command inside the test's process."""

from click.testing import CliRunner

from controlplane.cli import main


def leastwise(*arguments, code=0, **options):
    result = CliRunner().invoke(
        main, list(map(str, arguments)), prog_name="leastwise", catch_exceptions=False, **options
    )
    assert result.exit_code == code, result.output
    return result


def completions(line):
    words = line.split(" ")
    env = {"_LEASTWISE_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(len(words) - 1)}
    return [offer.removeprefix("plain,") for offer in leastwise(env=env).stdout.split()]
