from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example_gets_its_expected_verdicts(example, cli, tmp_path):
    status, out, _ = cli("verify", example, "--workers", 1, "--out", tmp_path)
    assert status == 0, out
