import io
import json

import pytest

from extensions.errors import InputError
from extensions.gitops.files import gather, parse

TEAM = "apiVersion: leastwise.io/v1\nkind: Team\nmetadata:\n  name: 1.10\n"
PARSED = {"apiVersion": "leastwise.io/v1", "kind": "Team", "metadata": {"name": "1.10"}}
AS_JSON = json.dumps(PARSED, indent="\t").replace('"1.10"', "1.10")


def documents(data):
    return [document for _, document in parse(data, "team.yaml")]


@pytest.mark.parametrize(
    "data",
    [
        TEAM.replace("\n", "\r\n").encode("utf-8-sig"),
        TEAM.encode("utf-16"),
        f"---\n# nothing\n---\n{TEAM}---\n".encode(),
        AS_JSON.encode(),
        f"[{AS_JSON}]".encode(),
        f'{{"kind": "List", "items": [{AS_JSON}]}}'.encode(),
        f'{{"documents": [{AS_JSON}]}}'.encode(),
    ],
    ids=["windows", "utf-16", "empty documents", "json", "array", "list", "export"],
)
def test_however_a_file_was_saved_it_reads_the_same(data):
    assert documents(data) == [PARSED]


@pytest.mark.parametrize("data", [TEAM + TEAM, '{"kind": "Team",\n"kind": "User"}'], ids=["yaml", "json"])
def test_a_repeated_key_is_refused(data):
    with pytest.raises(InputError, match=r"team.yaml, line \d: this key is repeated"):
        documents(data.encode())


def test_config_keeps_text_where_its_schema_wants_text_and_is_typed_elsewhere():
    config = "{commonLabels: {on: 1.10}, aggregatedRoles: no, patches: [{merge: {replicas: 2, a: '2', b: null}}]}"
    assert documents(f"kind: Extension\nspec: {{config: {config}}}".encode())[0]["spec"]["config"] == {
        "commonLabels": {"on": "1.10"},
        "aggregatedRoles": False,
        "patches": [{"merge": {"replicas": 2, "a": "2", "b": None}}],
    }


def test_a_folder_is_read_without_hidden_files_and_those_that_a_declaration_names(tmp_path):
    (tmp_path / "lab/keys").mkdir(parents=True)
    (tmp_path / "lab/cluster.YML").write_text("kind: Cluster\nspec: {kubeconfig_file: keys\\lab.yaml}")
    (tmp_path / "lab/keys/lab.yaml").write_text("kind: Config", encoding="utf-16")
    (tmp_path / ".gitlab-ci.yml").write_text("stages: [")
    (tmp_path / "README.md").write_text("# Platform")
    place = f"{tmp_path}/lab/cluster.YML, document 1"
    assert gather([tmp_path, tmp_path / "lab"], io.BytesIO()) == [
        (place, {"kind": "Cluster", "spec": {"kubeconfig": "kind: Config"}})
    ]


def test_the_problems_of_all_files_come_together(tmp_path):
    (tmp_path / "a.yaml").write_text("kind: Bundle\nspec: {path: absent}")
    (tmp_path / "b.yaml").write_text("just words")
    with pytest.raises(InputError) as refusal:
        gather([tmp_path], io.BytesIO())
    assert [problem.replace(f"{tmp_path}/", "") for problem in refusal.value.problems] == [
        "a.yaml, document 1: spec.path: absent: No such file or directory.",
        "b.yaml, document 1: expected a mapping with apiVersion, kind and metadata.",
    ]


def test_a_folder_without_declarations_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no declarations"):
        gather([tmp_path], io.BytesIO())
