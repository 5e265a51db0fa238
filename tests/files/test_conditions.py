"""The table of a series' conditions, as people type it."""

from pathlib import Path

import pytest

from twostate import InputError
from twostate.files.conditions import read_conditions

FILES = [Path("a.csv"), Path("b.csv"), Path("c.csv")]


def table(header, *values, by=","):
    rows = (f"{file}{by}{value}" for file, value in zip(FILES, values, strict=True))
    return "\n".join([header, *rows, ""])


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, files=FILES):
        for file in files:
            file.parent.mkdir(exist_ok=True)
            file.touch()
        Path("table.txt").write_text(text, "utf-8")
        return read_conditions(Path("table.txt"), files)

    return run


@pytest.mark.parametrize(
    "text",
    [
        table("file,c", "0", "0.5 M", "2M"),
        table("file;c/µM", "0", "0,5 uM", "2 µM", by=";"),
        table("Filename,[c] (nM)", 0, 0.5, 2),
        table("file name c (nM)", 0, 0.5, 2, by=" "),
        table("File,3 May\nfile,c", "0 # buffer", "0.5,,again", 2) + "# a.csv,7\n",
        table("file,c,note,well", "0,ok,1a", "0.5,5,2b", "2,bleached,3c"),
        '"file" "c"\n"1" "a.csv" 0\n"2" "b.csv" 0.5\n"3" "c.csv" 2\n',
        "file,c\nD:\\data\\A.CSV,0\nb,0.5\n./c.csv,2\nd.csv,x\n",
    ],
)
def test_every_spelling_gives_the_same_conditions(read, text):
    expected = [([file], {"c": c}) for file, c in zip(FILES, [0, 0.5, 2], strict=True)]
    assert read(text).sets == expected


@pytest.mark.parametrize(
    ("heading", "cell", "units"),
    [
        ("c", "1", {}),
        ("[c]", "1", {}),
        ("c", "5%", {}),  # which is 0.05
        ("c (%)", "5", {"c": "%"}),
        ("c", "1 mM", {"c": "mM"}),
        ("[c] [nM]", "1", {"c": "nM"}),
        ("c / (mol/L)", "1", {"c": "mol/L"}),
        ("F/pN", "1", {"F": "pN"}),
    ],
)
def test_units_are_kept_as_typed(read, heading, cell, units):
    assert read(f"file,{heading}\na.csv,{cell}", FILES[:1]).units == units


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("file,c", "1 mM", "1 M", "2 M"), "line 3: .* unit"),
        (table("file,c", 1, "inf", 2), "line 3: .* no value"),
        (table("file,c", 1, "n.d.", 2), "line 3: .* not a number"),
        (table("file,c", "0,5", 1, 2), "line 2: .* more cells"),
        (table("file,c", "low", "mid", "high"), "column of numbers"),
        (table("file,c", 1, 2, 3) + "a.csv,4", "line 5: .* another condition"),
    ],
)
def test_doubts_name_their_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_row_for_one_file_is_not_taken_for_its_namesake(read):
    first, second = Path("day1/a.csv"), Path("day2/a.csv")
    assert read("file,c\nday1,1\nday2/a.csv,2", [second, first]).sets == [
        ([first], {"c": 1}),
        ([second], {"c": 2}),
    ]
    with pytest.raises(InputError, match="no row names"):
        read("file,c\nday1/a.csv,1", [second])
    with pytest.raises(InputError, match="give its folder too"):
        read("file,c\na.csv,1", [first, second])
