"""Files that have been through a spreadsheet, an editor or another locale read as clean ones do."""

import json
import re

import numpy as np
import pytest

from .takes import FLAT, NAMES, XYZ, assert_walk, headings, plain_rows, text, timed, trc_rows


def comma(content):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", content)


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


def padded(rows):
    width = max(map(len, rows))
    return [[*row, *[""] * (width - len(row))] for row in rows]


WAYS = {
    "tabs": lambda rows: text(rows, "\t"),
    "semicolons": lambda rows: text(padded(rows), ";"),
    "bars": lambda rows: text(rows, "|"),
    "spaces": lambda rows: text(rows, "   "),
    "tabs and spaces": lambda rows: re.sub(r"(\.\d+)\t(\S+\t\S+\t)", r"\1 \2", text(rows, "\t")),
    "spaces after commas": lambda rows: text(rows, ", "),
    "decimal commas": lambda rows: comma(text(rows, ";")),
    "decimal commas and tabs": lambda rows: comma(text(rows, "\t")),
    "decimal commas and spaces": lambda rows: comma(text(rows, " ")),
    "decimal commas in quotes": lambda rows: comma(text(quoted(rows))),
    "quotes": lambda rows: text(quoted(rows)),
    "byte-order mark": lambda rows: text(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: text(rows, "\t").encode("utf-16"),
    "Windows line ends": lambda rows: text(rows).replace("\n", "\r\n"),
    "old Mac line ends": lambda rows: text(rows).replace("\n", "\r"),
    "no last line end": lambda rows: text(rows).rstrip(),
    "trailing separators": lambda rows: text(rows).replace("\n", ",\n"),
    "separator hint": lambda rows: "sep=;\n" + text(rows, ";"),
    "titles": lambda rows: text(padded([["Gait, trial 3 (2024)"], ["Date", "1.2.2024"], [], *rows]), ";"),
    "title in Latin-1": lambda rows: ("Séance de marche\n" + text(rows)).encode("latin-1"),
    "empty rows": lambda rows: text(padded([each for row in rows for each in (row, [])])),
    "comments": lambda rows: text([["# made by hand"], *rows[:12], ["# turns here"], *rows[12:]]),
    "totals": lambda rows: text([*rows, ["Total", *rows[-1][1:]]]),
    "an empty first column": lambda rows: text([["", *row] for row in rows]),
    "minus signs": lambda rows: text(rows).replace("-", "\N{MINUS SIGN}"),
    "negatives in brackets": lambda rows: re.sub(r",-([\d.]+)(?=[,\n])", r",(\1)", text(rows)),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("rows", "name"), [(plain_rows(), "take.csv"), (trc_rows(), "take.TRC")], ids=["csv", "trc"])
def test_tables(read, way, rows, name):
    points = read(WAYS[way](rows), name)
    assert_walk(points)
    assert points.notes == ()


@pytest.mark.parametrize("case", [str.upper, str.lower])
@pytest.mark.parametrize("rows", [plain_rows(), trc_rows()], ids=["csv", "trc"])
def test_letter_case(read, case, rows):
    assert_walk(read(case(text(rows))), map(case, NAMES))


@pytest.mark.parametrize(
    ("group", "mark", "separator"), [(",", ".", "\t"), (".", ",", ";"), ("\xa0", ",", ";"), (" ", ",", "\t")]
)
def test_grouped_thousands(read, group, mark, separator):
    rows = [[f"{1000 * value:,.3f}".translate({44: group, 46: mark}) for value in row] for row in FLAT]
    assert_walk(read(text([headings(), *rows], separator)), fps=30, positions=1000 * XYZ)


def test_a_header_that_comes_again_and_a_row_of_units(read):
    header, *rows = plain_rows()
    assert_walk(read(text([header, ["s", *["m"] * FLAT.shape[1]], *rows[:9], header, *rows[9:]])))


def test_rows_sorted_newest_first(read):
    assert_walk(read(text([["time", *headings()], *timed()[::-1]])))


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "#N/A", "null", "-", "inf", "-1.#IND", "1e30"])
def test_a_missing_value_is_a_gap(read, cell):
    rows, expected = plain_rows(), XYZ.copy()
    rows[4][5], expected[3, 1] = cell, np.nan
    points = read(text(rows))
    assert_walk(points, positions=expected)
    assert points.notes == ()


def test_text_for_a_coordinate_is_a_gap_that_is_reported(read):
    rows = plain_rows()
    rows[4][5] = "about 3"
    points = read(text(rows))
    assert np.isnan(points.positions[3, 1]).all()
    assert "Line 5 has 'about 3'" in points.notes[0].text


@pytest.mark.parametrize("cells", [[], [0.5, 0.5]], ids=["lost", "added"])
def test_a_row_whose_cells_have_slipped_is_a_gap_that_is_reported(read, cells):
    rows = plain_rows()
    rows[4][5:6] = cells
    points = read(text(rows))
    assert np.isnan(points.positions[3]).all()
    assert "Line 5" in points.notes[0].text


@pytest.mark.parametrize(
    "way",
    [
        lambda content: content.encode("utf-8-sig"),
        lambda content: content.encode("utf-16"),
        lambda content: "// A walk\n" + content,
        lambda content: content.replace("}", ",}"),
        lambda content: re.sub(r'"[xyz]"|"fps"|"frames"', lambda found: found[0].upper(), content),
        lambda content: re.sub(r"-?\d+\.\d+", r'"\g<0>"', content),
    ],
    ids=["byte-order mark", "UTF-16", "comment", "trailing commas", "letter case", "numbers as text"],
)
def test_json(read, way):
    frames = [{name: dict(zip("xyz", at, strict=True)) for name, at in zip(NAMES, each, strict=True)} for each in XYZ]
    assert_walk(read(way(json.dumps({"fps": 25, "frames": frames})), "take.json"))
