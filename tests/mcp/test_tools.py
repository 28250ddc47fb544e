import jsonschema
import pytest

from team.errors import UsageError
from team.mcp import tools


def inputs_of(rank):
    return {tool["name"]: tool["inputSchema"] for tool in tools.listing(rank)["tools"]}


def test_the_tools_follow_the_rights():
    lead, worker = inputs_of("coordinator"), inputs_of("seat")
    assert {"send", "inbox", "wait"} <= worker.keys() < lead.keys()
    assert "worktree_new" in lead.keys() - worker.keys()
    assert "send" not in inputs_of("unplaced")
    assert "release" not in lead["inbox"]["properties"]


def test_every_schema_is_valid_and_names_no_file_and_no_aim():
    for schema in inputs_of("coordinator").values():
        jsonschema.Draft202012Validator.check_schema(schema)
        assert not {"file", "session", "json", "save"} & schema["properties"].keys()


def test_arguments_become_keywords():
    arguments = {"seat": "bob", "words": "hi", "timeout": 30, "role": None, "wait": True}
    keywords = tools.keywords(tools.TOOLS["send"], arguments)
    assert keywords == {"seat": ["bob"], "words": "hi", "timeout": 30, "wait": True}
    assert type(keywords["timeout"]) is float
    assert type(tools.keywords(tools.TOOLS["audit"], {"max_records": 30.0})["max_records"]) is int


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("send", {"file": "/etc/passwd"}, 'unknown input "file"'),
        ("worktree_list", {"session": "other"}, 'unknown input "session"'),
        ("send", {"wait": "false"}, "wait must be of type boolean"),
        ("send", {"timeout": True}, "timeout must be of type number"),
        ("audit", {"max_records": 1.5}, "max_records must be of type integer"),
        ("audit", {"max_records": float("nan")}, "max_records must be of type integer"),
        ("send", {"seat": [["bob"]]}, "seat must be of type string"),
        ("send", {"words": ""}, "words is empty"),
        ("wait", {"seat": []}, "seat is required"),
    ],
)
def test_wrong_arguments_are_named(tool, arguments, cause):
    with pytest.raises(UsageError, match=cause):
        tools.keywords(tools.TOOLS[tool], arguments)
