"""The commands of the tutorial and of the worked examples work, and print what the pages say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import GPSR, PATIENCE, ROOT, recompute

# A block of commands, and the block of output that may follow it directly.
STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def pattern_of(line):
    """Three dots stand for any text."""
    return "^" + ".*".join(map(re.escape, line.split("..."))) + "$"


def follow(lab, page, run="gpsr run "):
    (lab.folder / "configs").symlink_to(ROOT / "configs")
    environment = os.environ | {"PATH": f"{Path(GPSR).parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
    options = {"cwd": lab.folder, "env": environment, "encoding": "utf-8", "timeout": PATIENCE}
    steps = STEP.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))
    assert len(steps) > 4
    for commands, shown in steps:
        commands = commands.replace("gpsr run ", run)
        done = subprocess.run(["bash", "-ec", commands], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        assert done.returncode == (2 if "error: " in shown else 0), done.stdout
        for line in shown.splitlines():
            assert re.search(pattern_of(line), done.stdout, re.MULTILINE), done.stdout


def test_each_kind_of_knowledge_has_an_example_that_works(lab):
    follow(lab, "knowledge.md", run="gpsr run --set seed=1 ")


def test_the_tutorial_leads_from_the_raw_file_to_the_law(lab):
    follow(lab, "tutorial.md")
    best = lab.result("runs/outflow")["best"]
    level, bore = np.array([0.5, 2]), np.array([15, 24])
    law = 0.61 * np.pi / 4 * bore**2 * np.sqrt(2 * 9.81 * level) / 1000
    assert recompute(best, level=level, bore=bore) == pytest.approx(law, rel=0.01)
