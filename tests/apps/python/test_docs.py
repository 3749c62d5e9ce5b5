"""The Python in the README and the docs runs."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.mark.parametrize(
    ("page", "printed"),
    [("README.md", r"2\*pi\*sqrt\(length/gravity\)"), ("docs/python.md", r"converged \S+ 0\.744\d*\*density")],
)
def test_the_examples_run(page, printed, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"^```python\n(.*?)^```", Path(page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    exec("\n".join(blocks), {})
    assert re.search(printed, capsys.readouterr().out)
