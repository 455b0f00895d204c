"""The manual's commands and code, run as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from test_classify_command import STATES, ringing, save_classes

from shm_lightning.identify.survey import Survey

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOT_RUN = re.compile(r"^(make|pip) |…", re.MULTILINE)  # slow, or with blanks for the reader


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return [block for block in found if not NOT_RUN.search(block)]


def in_a_shell(block):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e"], input=block, text=True, capture_output=True, env=os.environ | {"PATH": path}
    )
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    return done.stdout


def test_the_readmes_first_result(shm):
    (block,) = blocks("README.md", "sh")
    printed = in_a_shell(block)
    assert re.search(r"3 │ +(20\.0|19\.9)\d%.* damaged", printed)
    assert "Drift was worst in storey 3" in printed
    assert "Alarm since 2026-03-2" in printed
    assert printed.count("\nReport: ") == 4


def test_from_files_to_a_report(shm):
    start, finish = blocks("docs/identify.md", "sh")
    in_a_shell(start)
    site = Path("site.yaml")
    filled = site.read_text().replace("unit: '?'", "unit: m/s2").replace("'?'", "1e5")
    site.write_text(filled + "simulated: true\n")
    assert re.search(r"5 │ +(9|10)\.\d+%.* damaged", in_a_shell(finish))
    assert Path("logs/identify/version_0/report.html").exists()


@pytest.mark.parametrize(("page", "expected"), [("ppinn", ": ok"), ("simulation", "site.yaml")])
def test_a_pages_commands(shm, page, expected):
    shm("init")
    outputs = [in_a_shell(block) for block in blocks(f"docs/{page}.md", "sh")]
    assert outputs
    assert all(expected in output for output in outputs)


def test_the_classifiers_and_then_the_api(shm, capsys):
    shm("init")
    save_classes()
    for n, state in enumerate(STATES.values(), start=1):
        np.savetxt(f"new{n}.csv", ringing(9, *state), delimiter=",", header="x,y,z", comments="")
    (block,) = blocks("docs/classifiers.md", "sh")
    assert "new2.csv" in in_a_shell(block)
    exec("".join(blocks("docs/api.md", "python")), {})
    printed = capsys.readouterr().out
    assert "Storey 3: damaged" in printed
    assert "Storey 4: unchanged" in printed
    assert "\ndamaged\n" in printed
    assert re.search(r" 0\.2 .* 0\.1 ", printed)
    assert printed.splitlines()[-1].startswith(next(iter(STATES)))


def test_the_added_method_finds_the_examples_damage(shm):
    shm("init")
    exec(*blocks("docs/architecture.md", "python"), module := {})
    estimate = module["identify"](Survey.read("example/site.yaml", ["example/after.csv"]))
    assert estimate.status == "ok"
    np.testing.assert_allclose(estimate.loss, [0, 0, 0.2, 0, 0.1, 0], atol=0.01)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
