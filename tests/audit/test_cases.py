import pytest

from tests.support.saga import CASES, fingerprint, sha

IDENTITY = ("disease", "classification", "subject_id")


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("*.json")))
def test_case(fleet, name):
    case = fleet.load(name)
    expected, how = case["expect"], case.get("invoke", {})
    how.pop("text", None)
    before = fingerprint(fleet.base)

    result, text = fleet.doctor(**how), fleet.doctor(form="text", **how)

    report = result.json
    verdicts = {source["kind"]: source["verdict"] for source in report["sources"]}
    assert expected == {
        "exit": result.code,
        "complete": report["complete"],
        "findings": [[found[key] for key in IDENTITY] for found in report["findings"]],
        "verdicts": {kind: verdicts[kind] for kind in expected["verdicts"]},
        "warnings": len(report["warnings"]),
    }
    for found in report["findings"]:
        assert found["finding_id"] == sha({key: found[key] for key in IDENTITY})
    lines = text.out.split("\n")
    assert all(map(str.isprintable, lines))
    assert sum(line.startswith("  [") for line in lines) == len(expected["findings"])
    assert text.code == result.code
    assert str(fleet.base) not in result.session + text.session
    assert fingerprint(fleet.base) == before
