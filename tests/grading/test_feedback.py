"""What a feedback page says about a mark."""

import json

from tests.grading.term import EMAILS


def test_feedback_explains_a_denied_follow_through(term):
    case = json.loads((term.path / "results/week/exercise.json").read_bytes())["new_case"]
    invented = {"slope": "7.25", "intercept": "3.5", "prediction": str(3.5 + 7.25 * case["speed"])}
    with_evidence = invented | {name: term.build_entries(1)[name] for name in ("sse_c", "sse_a")}
    uploads = [
        (0, term.build_file(0, answers=invented)),
        (1, term.build_file(1, answers=with_evidence)),
    ]
    assert term.run_grade(term.write_zip(uploads)) == {0: 0, 1: 3}
    pages = [(term.marks_directory / f"feedback/{email}.html").read_text() for email in EMAILS[:2]]
    assert [page.count("earns no follow-through credit") for page in pages] == [1, 0]
