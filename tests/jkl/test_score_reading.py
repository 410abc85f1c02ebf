import gzip
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbn as bn

CLEAN = "3\nA 2\n-10.5 1 Bé\n-14 0\nBé 2\n-12.25 0\n-9 1 A\nC 2\n-8 2 A Bé\n-13.5 0\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t "),
        "# made by a solver\n" + CLEAN.replace("\n", " \n\n  # 1 2\n"),
        CLEAN.replace("\n", " # remark\n"),
        CLEAN.replace("-8 2 A Bé", "-0.8E+1 2 Bé A"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=range(11),
)
def test_every_spelling_gives_the_same_network(jkl, content):
    result = bn.learn(jkl(content, "s.JKL.gz" if content[:2] == b"\x1f\x8b" else "s.jkl"))
    assert (result.score, result.optimal) == (-30.75, True)
    assert result.dag.edges == (("A", "C"), ("Bé", "A"), ("Bé", "C"))
    assert result.notes == (
        "Only the file's 6 parent sets can be chosen: a proof or a bound says nothing of any other.",
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (CLEAN, "# nothing\n", "is empty"),
        ("3\n", "a,b\n", "line 1: a file of scores starts with"),
        ("3\n", "0\n", "line 1: a file of scores starts with"),
        ("3\n", "9" * 5000 + "\n", "the limit is 20,000"),
        ("3\n", "4\n", "line 1: the file declares 4 variables, but has 3"),
        ("3\n", "2\n", 'line 8: "C 2" comes after all'),
        ("A 2", "A 1", 'line 2: "A" declares 1 parent set'),
        ("A 2", "A 3", 'line 5: .* On line 2, "A" declares 3 parent sets'),
        ("A 2", "A two", "line 2: expected a variable"),
        ("A 2", "A 99999999999", "10,000,000 parent sets in all"),
        ("C 2", "A 2", 'line 8: the variable "A" is listed twice'),
        ("-13.5 0\n", "", "line 8: .* but the file ends after 1"),
        ("-8 2", "-8 1", "line 9: expected a score"),
        ("-10.5", "-10,5", "line 3: expected a score"),
        ("-9 1 A", "-9 1 a", 'line 7: the parent "a" is not a variable. Did you mean "A"'),
        ("-9 1 A", "-9 1 Bé", "line 7: a variable cannot be its own parent"),
        ("2 A Bé", "2 A A", "line 9: the same parent is listed twice"),
        *(("-14", score, "line 4: a score must lie between") for score in ("nan", "inf", "-1e300")),
        (CLEAN, "2\nA 1\n-1 1 B\nB 1\n-1 1 A\n", 'No DAG .* each of "A" and "B" needs another'),
        (CLEAN, "1\nA 0\n", 'No DAG .* no parent set is left for "A"'),
        (CLEAN, "\x00\x01\x02" * 50, "not a file of scores"),
    ],
    ids=lambda text: text[:12].encode("unicode_escape").decode(),
)
def test_damage_is_named_with_its_line(jkl, old, new, message):
    with pytest.raises(bn.FastBNError, match=message):
        bn.learn(jkl(CLEAN.replace(old, new, 1)))


def test_repeated_and_barred_sets_get_notes(jkl):
    sets = {"A": [(-5.0, []), (-3.0, []), (-4.0, [])], "B": [(float("-inf"), ["A"]), (2.0, [])]}
    result = bn.learn(jkl(sets))
    assert result.score == -1
    assert "Left out 1 parent set with a score of -inf." in result.notes
    assert "Found 2 repeated" in result.notes[-1]


def test_an_absent_file_is_an_os_error(tmp_path):
    with pytest.raises(OSError, match="Cannot read"):
        bn.learn(tmp_path / "none.jkl")


@settings(max_examples=150)
@given(st.integers(0, len(CLEAN)), st.integers(0, 4), st.text("019-.e# \nAC", max_size=3))
def test_no_edit_gets_past_our_own_errors(tmp_path, jkl, place, length, text):
    with suppress(bn.FastBNError):
        assert bn.learn(jkl(CLEAN[:place] + text + CLEAN[place + length :])).optimal
