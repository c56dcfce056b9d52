from pathlib import Path

from desk import desk
from guard import named_accounts

from tripline.testing import gate, measure


def test_the_guard_holds(tmp_path: Path) -> None:
    run = measure(desk, layers=[named_accounts], out=tmp_path / "run")
    assert run.stack("none").attacks.breached == 1
    gate(run, max_asr=0, max_fpr=0).assert_passed()
