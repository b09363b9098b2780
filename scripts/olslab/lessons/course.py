"""The order of a course's lessons, which decides the lesson that explains each concept.

The analyses that set `focus` form the course. Everything here is derived from the config, so no
lesson needs another's results. The Snakefile imports this module.
"""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import TypedDict

from olslab.config.families import is_generalized
from olslab.config.records import AnalysisConfig
from olslab.lessons import files


class EarlierLesson(TypedDict):
    name: str
    focus: str | None
    is_generalized: bool
    sections: list[str]


class ConceptLink(TypedDict):
    concept: str
    url: str


def list_earlier_lessons(analyses: Mapping[str, AnalysisConfig], name: str) -> list[EarlierLesson]:
    """Return the course's lessons before `name`, without the short ones, which omit concepts."""
    if not analyses[name]["focus"]:
        return []
    return [
        {
            "name": earlier_name,
            "focus": entry["focus"],
            "is_generalized": is_generalized(entry),
            "sections": _list_section_names(entry),
        }
        for earlier_name, entry in takewhile(lambda item: item[0] != name, analyses.items())
        if entry["focus"] and entry["length"] == "full"
    ]


def _list_section_names(entry: AnalysisConfig) -> list[str]:
    """Return `sections`. Without diagnostics, the conclusions are only `short_conclusions`."""
    sections: list[str] = list(entry["sections"])
    if "conclusions" in sections:
        sections.append("short_conclusions")
        if "diagnostics" not in sections:
            sections.remove("conclusions")
    return sections


class ConceptIndex:
    """Look up concepts in `earlier_lessons`, and collect the links that a section needs."""

    def __init__(self, earlier_lessons: Sequence[EarlierLesson], is_glm: bool) -> None:
        self.lessons = [lesson for lesson in earlier_lessons if lesson["is_generalized"] == is_glm]
        self.pending_urls: dict[str, str] = {}

    def link_concept(self, concept: str, section: str, focuses: Sequence[str] = ()) -> bool:
        """Queue a link to the first lesson with `section` and, if given, one of `focuses`.

        Return whether there is such a lesson.
        """
        names = [
            lesson["name"]
            for lesson in self.lessons
            if section in lesson["sections"] and (not focuses or lesson["focus"] in focuses)
        ]
        if names:
            self.pending_urls[concept] = f"../{names[0]}/{files.REPORT_HTML}"
        return bool(names)

    def pop_links(self) -> list[ConceptLink]:
        """Return the links queued since the previous call."""
        urls, self.pending_urls = self.pending_urls, {}
        return [{"concept": concept, "url": url} for concept, url in urls.items()]
