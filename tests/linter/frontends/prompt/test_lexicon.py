from collections import Counter
from configparser import RawConfigParser
from pathlib import Path

import pytest

from packlint.frontends.prompt import lexicon
from packlint.frontends.prompt.control_flow.cues import has_cue
from packlint.frontends.prompt.lexicon import fold_text, list_phrases, load_table


@pytest.mark.parametrize("path", sorted(Path(lexicon.__file__).parent.rglob("*.ini")), ids=lambda path: path.name)
def test_table_equals_configparser(path):
    parser = RawConfigParser()
    parser.optionxform = str
    parser.read(path, encoding="utf-8")
    assert load_table(str(path)) == {section: dict(parser[section]) for section in parser.sections()}


@pytest.mark.parametrize(("cue", "text"), [("prohibition_trace", "read-only"), ("triviality", "short on time")])
def test_cue_at_the_start_of_a_continuation_line_matches(cue, text):
    assert has_cue(f"<{cue}>", text)


def test_each_phrase_is_in_one_group():
    counts = Counter(phrase for phrase, _ in list_phrases())
    assert [phrase for phrase, count in counts.items() if count > 1] == []


def test_fold_text_simplifies_characters_and_keeps_offsets():
    assert fold_text("讀取 İ’s README") == "读取 i's readme"


def test_lexicon_has_no_traditional_character():
    assert [phrase for phrase, _ in list_phrases() if fold_text(phrase) != phrase] == []


def test_merged_table_rejects_a_key_in_two_files(tmp_path):
    for name in ("one.ini", "two.ini"):
        (tmp_path / name).write_text("[en]\nstop = halt\n")
    with pytest.raises(ValueError, match=r"two\.ini repeats the keys \['stop'\]"):
        lexicon.load_merged_table(str(tmp_path))
