import csv
import io
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearsay.base.output import printable, table_row, to_cell, write_table
from nearsay.cli.display import print_json, print_table, say, show

TURNING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
awkward = st.text("=+-@＝'\" \u3000\t\r\n\x00\x1b\x85\u2028\u202e\\tnxu01aж", min_size=1, max_size=8)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(awkward, min_size=1, max_size=3))
def test_a_row_is_one_line_holds_no_formula_and_reads_back(row):
    write_table(file := io.BytesIO(), [row])
    [line] = file.getvalue().decode().splitlines()
    [cells] = csv.reader([line], delimiter="\t")
    assert cells == line.split("\t")
    assert not any(cell.strip().startswith(tuple('=+-@＝"')) for cell in cells)
    assert table_row(line) == row


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("\r=1+1", r"\r=1+1"),
        (" =1+1", "' =1+1"),
        ("'s", "'s"),
        ("a\\b", "a\\b"),
        ("می\u200cروم", "می\u200cروم"),
        (-3, "-3"),
        (-0.5, "-0.5000"),
        (None, ""),
    ],
)
def test_cells(value, cell):
    assert to_cell(value) == cell


def test_a_row_that_a_spreadsheet_quoted():
    assert table_row('"a,b"\t"say ""hi"""\t3\r') == ["a,b", 'say "hi"', "3"]


def test_no_control_or_turning_mark_is_printable():
    for character in printable("".join(map(chr, range(0x10000)))):
        assert unicodedata.category(character) not in ("Cc", "Cs", "Zl", "Zp")
        assert unicodedata.bidirectional(character) not in TURNING


@pytest.mark.parametrize("writer", [say, show, print_json, lambda text: print_table([[text]], [text])])
def test_the_terminal_gets_escapes(writer, capsys):
    writer("a\x1b[2J\x9b\x7f\u202e\u200fb")
    printed = "".join(capsys.readouterr())
    assert printed.replace("\n", "").isprintable()
    assert r"\u202e\u200fb" in printed


def test_columns_line_up_beside_wide_characters(capsys):
    print_table([["中国", 1], ["abc", 2]])
    assert capsys.readouterr().out == "中国  1\nabc   2\n"
