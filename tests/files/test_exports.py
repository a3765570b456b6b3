"""Each tool's sample, whose content is invented, yields the rows listed beside it."""

from pathlib import Path

import pandas as pd
import pytest

from gradefix import read_grades, read_votes

SAMPLES = Path(__file__).with_name("samples")


@pytest.mark.parametrize("name", sorted(p.name for p in SAMPLES.iterdir() if ".expected" not in p.name))
def test_a_sample_needs_no_options(name):
    path = SAMPLES / name
    expected = pd.read_csv(path.with_suffix(".expected.csv"), dtype=str, keep_default_na=False)
    if "score" in expected:
        found, expected = read_grades(path), expected.astype({"score": float})
    else:
        found = read_votes(path)
    pd.testing.assert_frame_equal(found.iloc[:, :3], expected)
    account = found.attrs["account"]
    assert account.used + sum(s.number for s in account.skipped if s.unit == "row") == account.rows
