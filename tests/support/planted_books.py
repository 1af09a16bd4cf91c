"""Model-written books in `runtime/text_analysis/continuity_books`: facts, planted contradictions and clean chapters.

A change is written as `ENTITY FIELD NEW [OLD]`.
"""

from pathlib import Path

import yaml

from support.books import Novel, make_character, make_event

BOOK_PATHS = sorted((Path(__file__).parents[1] / "runtime/text_analysis/continuity_books").glob("*.yaml"))


class PlantedBook:
    def __init__(self, path: Path, root: Path):
        self.source, self.novel = yaml.safe_load(path.read_text("utf-8")), Novel.create(root)
        entities = [make_character(name, name) for name in self.source["characters"]]
        entities += [make_character(name, name, entity_type="物品") for name in self.source["items"]]
        events = [make_event("world_rule_revealed", rule_content=rule) for rule in self.source["rules"]]
        events += [make_event("secret_created", reader_knows=True, **secret) for secret in self.source["secrets"]]
        for number, chapter in enumerate(self.source["history"], 1):
            self._write_chapter(number, chapter, **({"entities": entities, "events": events} if number == 1 else {}))
            assert self.novel.review_and_commit(number).code == 0

    def _write_chapter(self, number, chapter, **facts):
        self.novel.write_draft(number, chapter["text"].strip().replace("\n", "\n\n"))
        keys = ("entity_id", "field", "new", "old")
        cast = [name for name in self.source["characters"] if name in chapter["text"]] + chapter.get("cast", [])
        self.novel.write_artifacts(
            number,
            deltas=[dict(zip(keys, change.split(), strict=False)) for change in chapter.get("changes", [])],
            entities_appeared=[{"id": name, "type": "角色", "mentions": [name]} for name in cast],
            scenes=[{"characters": chapter.get("cast", [])}],
            chapter_meta={"time_anchor": chapter.get("time", ""), "location": chapter.get("location", "")},
            **facts,
        )

    def list_candidates(self, chapter):
        """Return the candidates of `chapter`, written as the chapter after the history."""
        number = len(self.source["history"]) + 1
        self._write_chapter(number, chapter)
        return self.novel.query("continuity", "--chapter", number, "--format", "json")["candidates"]

    def is_detected(self, case, host=None):
        """Return whether `case` is a candidate, alone or as the last paragraph of the clean chapter `host`."""
        chapter = case | {"text": host["text"] + case["text"]} if host else case
        kinds = ("broken_rule", "related_rule") if case["kind"] == "rule" else (case["kind"],)
        return any(
            candidate["kind"] in kinds
            and case.get("rule", case.get("name", "")) in candidate["message"]
            and (not host or candidate["line"] in (None, 3 + 2 * host["text"].count("\n")))
            for candidate in self.list_candidates(chapter)
        )
