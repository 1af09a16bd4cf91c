"""口癖卡 and 语气盲测: how each character speaks, and whether a reader can tell them apart."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from webnovel_runtime.core.errors import UsageError, WebnovelError
from webnovel_runtime.core.hashing import compute_sha256
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.prose import parse_paragraphs
from webnovel_runtime.projections.views.chapters import compute_book_progress
from webnovel_runtime.queries.connection import open_index
from webnovel_runtime.queries.entities import find_entity
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.settings import load_settings
from webnovel_runtime.text_analysis.style_rules import load_style_samples

DIALOGUE_WINDOW_CHAPTERS = 30
MIN_HABIT_COUNT = 3
MAX_LISTED_ITEMS = 5
MAX_TEST_SPEAKERS = 4
QUESTIONS_PER_SPEAKER = 3
MIN_QUESTION_LENGTH = 6
_QUOTATION = compile_lazily("“([^“”]+)”|「([^「」]+)」")
# What may follow the speaker's name in a speech tag. A pronoun may be another speaker.
_SPEECH_TAG = (
    r"[^他她我你。！？□]{0,12}?(?:(?<![知味街难])道|(?<![听传小没不])说|问|喊|答|骂|嘀咕|开口)[：:，,。]?(?=□|$)"
)


class Speech(NamedTuple):
    speaker: str
    text: str


class Dialogue:
    """The recent lines of speech. A line counts only if its paragraph names one character, in a speech tag."""

    def __init__(self, book: Book) -> None:
        self._book = book
        with open_index(book, held=True) as db:
            latest = compute_book_progress(db, load_settings(book)).current_chapter
            rows = db.execute("SELECT DISTINCT entity, alias FROM aliases WHERE length(alias) > 1").fetchall()
            entities = {entity_id: find_entity(db, entity_id) for entity_id in {row[0] for row in rows}}
        alias_counts = Counter(alias for _, alias in rows)
        self.name_by_alias = {
            alias: entity.canonical_name
            for entity_id, alias in rows
            if (entity := entities[entity_id]) and entity.type == "角色" and alias_counts[alias] == 1
        }
        aliases = sorted(self.name_by_alias, key=len, reverse=True)
        self._alias_pattern = re.compile("|".join(map(re.escape, aliases)) or "(?!)")
        texts = ChapterFiles(book).iter_texts(latest - DIALOGUE_WINDOW_CHAPTERS + 1, latest)
        lines = (line.text for _, text in texts for line in parse_paragraphs(text.text))
        self.speeches = [speech for line in lines for speech in self._iter_speeches(line)]

    def _iter_speeches(self, paragraph: str) -> Iterator[Speech]:
        quotations, narration = list(_QUOTATION.finditer(paragraph)), _QUOTATION.sub("□", paragraph)
        aliases = set(self._alias_pattern.findall(narration))
        if len(speakers := {self.name_by_alias[alias] for alias in aliases}) != 1:
            return
        tag_pattern = rf"(?<![^□。！？，])(?:{'|'.join(map(re.escape, aliases))})(?!的){_SPEECH_TAG}"
        if tag := re.search(tag_pattern, narration):
            index = narration.count("□", 0, tag.start())
            is_adjacent = (narration[: tag.start()].endswith("□"), narration[tag.end() :].startswith("□"))
            adjacent = quotations[index - is_adjacent[0] : index + is_adjacent[1]]
            if text := "".join(match[1] or match[2] for match in adjacent):
                yield Speech(speakers.pop(), text)

    def render_card(self, alias: str) -> str:
        name = self.name_by_alias.get(alias, alias)
        habits = load_style_samples(self._book.voice_cards_directory).get(name, [])
        own_lines = [speech.text for speech in self.speeches if speech.speaker == name]
        if not (habits or own_lines or alias in self.name_by_alias):
            raise WebnovelError(f"书里还没有“{alias}”这个人物。", "到 设定集/名册.md 里核对名字。", code="not_found")
        other_counts = _count_clauses([speech.text for speech in self.speeches if speech.speaker != name])
        candidates = [
            f"“{clause}”说过 {count} 次，别人 {other_counts[clause]} 次"
            for clause, count in _count_clauses(own_lines).most_common()
            if count >= MIN_HABIT_COUNT * max(1, other_counts[clause]) and clause not in self.name_by_alias
        ]
        sections = {
            "定下的口癖": habits,
            "常挂在嘴边的（你点头才记）": candidates[:MAX_LISTED_ITEMS],
            "最近的原话": list(dict.fromkeys(own_lines))[-MAX_LISTED_ITEMS:],
        }
        bodies = {heading: "\n".join(f"- {item}" for item in items) for heading, items in sections.items()}
        return "\n\n".join(
            [f"# {name}的口癖卡", *(f"## {key}\n\n{body or '还没有。'}" for key, body in bodies.items())]
        )

    def list_test_questions(self) -> list[Speech]:
        """Select equally many lines of the most frequent speakers. The same text always gives the same test."""
        lines: dict[str, list[Speech]] = {}
        for speaker, text in dict.fromkeys(self.speeches):
            if len(text) >= MIN_QUESTION_LENGTH:
                lines.setdefault(speaker, []).append(Speech(speaker, self._alias_pattern.sub("某某", text)))
        groups = sorted((own for own in lines.values() if len(own) >= QUESTIONS_PER_SPEAKER), key=len, reverse=True)
        if len(groups) < 2:
            message = f"最近的章里，认得出是谁说的话还太少：至少要两个人各有 {QUESTIONS_PER_SPEAKER} 句。"
            raise WebnovelError(message, "再写几章后再测。", code="nothing_to_check")
        questions = [speech for own in groups[:MAX_TEST_SPEAKERS] for speech in own[-QUESTIONS_PER_SPEAKER:]]
        return sorted(questions, key=lambda speech: compute_sha256(speech.text))

    def render_test(self) -> str:
        questions = self.list_test_questions()
        speakers = "、".join(sorted({question.speaker for question in questions}))
        numbered = (f"{number}. {question.text}" for number, question in enumerate(questions, 1))
        return "\n".join(["# 语气盲测", "", f"只凭语气，猜每句是谁说的：{speakers}。", "", *numbered])

    def grade_test(self, answers: list[str]) -> str:
        questions = self.list_test_questions()
        if len(answers) != len(questions):
            raise UsageError(f"一共 {len(questions)} 题，收到 {len(answers)} 个答案。", "按题号顺序，每题给一个名字。")
        guesses = [self.name_by_alias.get(answer, answer) for answer in answers]
        mistakes = [
            f"- “{question.text}”是{question.speaker}说的，被认成了{guess}。"
            for question, guess in zip(questions, guesses, strict=True)
            if guess != question.speaker
        ]
        total, correct_count = len(questions), len(questions) - len(mistakes)
        score = f"{total} 句认对 {correct_count} 句（{correct_count / total:.0%}）"
        return "\n".join([f"语气盲测：{score}，瞎猜约是 {QUESTIONS_PER_SPEAKER / total:.0%}。", *mistakes])


def _count_clauses(lines: list[str]) -> Counter[str]:
    """Count the lines in which each clause of up to 8 characters occurs."""
    return Counter(clause for line in lines for clause in dict.fromkeys(re.findall(r"\b\w{1,8}\b", line)))
