"""A small class whose submissions have known marks, graded in this process."""

import json
import shutil
from zipfile import ZipFile, ZipInfo

import pandas as pd
import pytest

from olslab import dataset
from olslab.grading.runner import grade_submissions
from tests.assignments.fixtures import CARS, ESSAY

QUESTION_IDS = ["slope", "intercept", "sse_c", "sse_a", "prediction"]
NAMES = ["Amy Lee", "May Lee", "Amy Lee", "Student Oak", "Student Pine"]
EMAILS = [f"s{index}@example.org" for index in range(len(NAMES))]
NUMBERS = [f"20271234500{index}" for index in range(len(NAMES))]
WEEK = CARS | {"data": "d.csv", "roster": "roster.csv", "pool": 1, "questions": QUESTION_IDS}
ENGLISH_HEADINGS = (
    "Identifier,Full name,ID number,Email address,Status,Grade,Maximum grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments"
)


def build_worksheet(first_number=71, numbers=None, headings=ENGLISH_HEADINGS, maximum="100.00"):
    """Return a grading worksheet in the layout that Moodle 5.1 exports."""
    rows = [
        f"Participant {first_number + index},{name},{numbers[index] if numbers else ''},"
        f'{EMAILS[index]},No submission -  - ,,"{maximum}",Yes,-,-,'
        for index, name in enumerate(NAMES)
    ]
    return "\n".join([headings, *rows, ""])


def set_up_editions(workspace):
    """Build the class, and then keep a copy of keys/ and results/ after each of three edits."""

    def build_stage(stage, **settings):
        workspace.write_config(classes={"week": WEEK | settings})
        workspace.run_pipeline()
        for name in ("keys", "results"):
            shutil.copytree(workspace.path / name, workspace.path / "stages" / stage / name)
        for name in ("config.yaml", "roster.csv", "d.csv"):
            shutil.copy(workspace.path / name, workspace.path / "stages" / stage)

    dataset("cars").to_csv(workspace.path / "d.csv", index=False)
    workspace.write_file("roster.csv", build_worksheet())
    build_stage("first")
    workspace.write_file("roster.csv", build_worksheet(numbers=NUMBERS))
    build_stage("numbered")
    edits = {"predict": {"speed": 7}, "points": {"slope": 1.5}}
    build_stage("edited", **edits)
    build_stage("resit", seed=2, questions=[*QUESTION_IDS, ESSAY])


@pytest.fixture
def term(shared, tmp_path):
    stages = shared("term", set_up_editions, uses_fork_server=True).path / "stages"
    return Term(stages, tmp_path)


class Term:
    def __init__(self, stages_directory, path):
        self.stages_directory, self.path = stages_directory, path
        self.marks_directory, self.file_count = path / "marks/week", 0
        self.load_stage("first")

    def load_stage(self, stage):
        shutil.copytree(self.stages_directory / stage, self.path, dirs_exist_ok=True)
        build = json.loads((self.path / "results/week/marking.json").read_bytes())
        self.edition_code, self.keys = build["exercise"]["edition"], build["keys"]

    def build_entries(self, index, correct_count=5):
        """The first `correct_count` answers are right, and the rest are blank."""
        answers = self.keys[index]["answers"]
        return {
            question_id: f"{answers[question_id]['value']:.4f}" if position < correct_count else ""
            for position, question_id in enumerate(QUESTION_IDS)
        }

    def build_file(self, index, correct_count=5, day=1, **fields):
        key = self.keys[index]
        record = {
            "class": "week",
            "edition": self.edition_code,
            "id": key["student"]["id"],
            "token": key["token"],
            "saved": f"2026-01-{day:02}T10:00:00Z",
            "answers": self.build_entries(index, correct_count),
        }
        return json.dumps(record | fields)

    def write_file(self, text, suffix=".json"):
        self.file_count += 1
        path = self.path / f"upload{self.file_count}{suffix}"
        path.write_text(text, encoding="utf-8")
        return path

    def write_table(self, *rows):
        return self.write_file(pd.DataFrame(rows).to_csv(index=False), ".csv")

    def write_zip(self, uploads, day=1, first_number=71, is_anonymous=False):
        """`uploads` pairs the index of each uploader with their file."""
        path = self.write_file("", ".zip")
        with ZipFile(path, "w") as archive:
            for position, (index, text) in enumerate(uploads):
                name = "Participant" if is_anonymous else NAMES[index]
                member = f"{name}_{first_number + index}_assignsubmission_file/{position}.json"
                archive.writestr(ZipInfo(member, (2026, 2, day, 12, 0, 0)), text)
        return path

    def run_grade(self, *paths, edition=None, read=None, accept=(), reject=()):
        """Return the total of each student who has one, by index."""
        self.output, self.is_complete = grade_submissions(
            str(self.path / "results/week"),
            list(paths),
            self.marks_directory,
            None,
            edition,
            read or {},
            accept,
            reject,
        )
        return self.read_table("gradebook.csv")["total"].dropna().to_dict()

    def read_table(self, name):
        return pd.read_csv(self.marks_directory / name, dtype={"variant": str})

    def list_problems(self, kind):
        problems = self.read_table("problems.csv")
        return problems[problems["problem"] == kind]
