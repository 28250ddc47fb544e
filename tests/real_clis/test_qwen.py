"""What is particular to Qwen Code."""

import pytest

from tests.support.clis import claude_style_hooks
from tests.support.real_clis import real_seat
from tests.support.sandbox import wait_for

pytestmark = [pytest.mark.real_cli, pytest.mark.slow]


def test_other_layers_keep_their_hooks_and_a_copy_in_the_shell_is_not_the_seat(make_rig):
    rig = make_rig("qwen")
    rig.configure("defaults.json", claude_style_hooks("touch by-default", "Stop"))
    rig.configure(rig.root / ".qwen/settings.json", claude_style_hooks("touch by-project", "Stop"))
    rig.env["QWEN_CODE_SYSTEM_DEFAULTS_PATH"] = str(rig.home / "defaults.json")
    before = (rig.home / "defaults.json").read_text()
    rig.up("lead", real_seat("ada", "qwen", permissions="unattended"))
    assert rig.ask("ada", 'say "**apricots**"') == "**apricots**"
    wait_for(lambda: len(list(rig.root.glob("by-*"))) == 2)
    assert (rig.home / "defaults.json").read_text() == before
    assert rig.ask("ada", "run `echo brambles | qwen`") == "The tool has answered."
    assert "Noted." in rig.turns("run `echo")[-1].result
    assert 0 < rig.team("usage", "--json").json["seats"][1]["context_used"] < 100
