from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from twostate import verify
from twostate.files.claims import read_claims
from twostate.report.render import as_page

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


@pytest.fixture(scope="module")
def worker():
    """One for all, since its imports take longer than most examples."""
    with ThreadPoolExecutor(1) as thread:
        yield thread


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example_gets_its_expected_verdicts(example, worker):
    result = verify(read_claims(example), executor=worker, workers=1)
    assert result.exit_status == 0, result
    assert as_page(result)
