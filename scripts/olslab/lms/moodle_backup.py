"""A Moodle activity backup (.mbz): the quiz with its questions, marks and settings.

Moodle XML holds questions only. A random question that is added by hand is worth 1 mark, and a new
quiz reveals the answers after each of unlimited attempts. A backup sets all of those.
"""

import base64
import hashlib
import mimetypes
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from olslab.assignments.worksheets.renderer import TemplateContext
from olslab.lms.archives import build_zip
from olslab.lms.moodle import build_cloze_fields, format_cloze_field, render_cloze_text
from olslab.lms.question_pool import QuizVariant, render_xml_template, sum_points

# Each archive member's template, in class/moodle_backup/.
_TEMPLATES_BY_PATH = {
    "moodle_backup.xml": "manifest",
    "questions.xml": "questions",
    "files.xml": "files",
    "activities/quiz_1/module.xml": "module",
    "activities/quiz_1/quiz.xml": "quiz",
    "activities/quiz_1/grades.xml": "grades",
    "activities/quiz_1/inforef.xml": "references",
}
# The root element of each member that a restore reads, but that has no records here.
_EMPTY_ROOTS_BY_PATH = {
    "roles.xml": "roles_definition",
    "groups.xml": "groups",
    "outcomes.xml": "outcomes_definition",
    "scales.xml": "scales_definition",
    "activities/quiz_1/roles.xml": "roles",
}


def build_moodle_backup(
    category: str, title: str, quiz_variants: list[QuizVariant], template_directory: Path | None
) -> bytes:
    """Build a quiz that draws one of `quiz_variants` at random, and then asks any essays."""
    record_ids = count(1)  # a restore replaces each ID with one of its own
    members = {path: f"<{root}/>".encode() for path, root in _EMPTY_ROOTS_BY_PATH.items()}
    variants, files = [], []
    for variant in quiz_variants:
        variants.append(_build_cloze_context(variant, record_ids))
        for file_name, encoded in variant.files.items():
            content = base64.b64decode(encoded)
            digest = hashlib.sha1(content, usedforsecurity=False).hexdigest()
            members[f"files/{digest[:2]}/{digest}"] = content
            files.append(
                {
                    "question_record_id": variants[-1]["record_id"],
                    "name": file_name,
                    "sha1": digest,
                    "size": len(content),
                    "media_type": mimetypes.guess_file_type(file_name)[0],
                }
            )
    first = quiz_variants[0]
    context = {
        "category": category,
        "title": title,
        "variants": variants,
        "files": files,
        "essays": [box | {"record_id": next(record_ids)} for box in first.list_essay_boxes()],
        "cloze_points": first.item_points,
        "total_points": sum_points(question.points for question in first.questions),
    }
    documents = {
        path: render_xml_template(f"moodle_backup/{name}", template_directory, **context).encode()
        for path, name in _TEMPLATES_BY_PATH.items()
    }
    return build_zip(documents | members)


def _build_cloze_context(variant: QuizVariant, record_ids: Iterator[int]) -> TemplateContext:
    """Describe a cloze question as Moodle stores it: each field is a question of its own."""
    fields = build_cloze_fields(variant)
    markers = [f"{{#{number}}}" for number in range(1, len(fields) + 1)]
    return {
        "record_id": next(record_ids),
        "text": render_cloze_text(variant, markers),
        "feedback": variant.render_feedback(),
        "points": variant.item_points,
        "fields": [
            {
                **field,
                "record_id": next(record_ids),
                "text": format_cloze_field(field),
                "answers": [
                    {**answer, "record_id": next(record_ids)} for answer in field["answers"]
                ],
            }
            for field in fields
        ],
    }
