"""Deciding whose a submission is, from its token and from the LMS account that uploaded it.

A copy of another student's file must neither replace that student's answers nor send their
feedback to the uploader. The whole log is the evidence, so the order of uploads does not matter.
"""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from olslab.assignments.seeds import derive_student_token
from olslab.assignments.text_tables import normalize_heading
from olslab.grading.answer_keys import StudentIndex
from olslab.grading.log import LoggedSubmission
from olslab.lms.archives import LMS_NAMES, LmsName, Uploader, extract_account_number

type LmsAccount = tuple[LmsName, str]  # the LMS, and its number for a user

UPLOADER_MISMATCH_PROBLEM = "another student's file"


@dataclass(frozen=True)
class Claim:
    """A logged submission, and the student whom it names."""

    number: int
    record: LoggedSubmission
    student_id: str
    logged_at: str
    is_accepted: bool = False  # by the instructor

    @property
    def account(self) -> LmsAccount | None:
        return _get_account(self.record.uploader) if self.record.uploader else None


class Dispute(NamedTuple):
    """Why a claim does not count."""

    reason: str
    sender_id: str | None = None  # the student whom the evidence points to
    is_undecided: bool = False  # the claim may be genuine, so no other claim can count either


class IdentityResolver:
    def __init__(self, claims: list[Claim], student_index: StudentIndex) -> None:
        self.student_index = student_index
        self._ids_by_name = defaultdict[str, set[str]](set)
        roster_ids: dict[LmsAccount, str] = {}
        for student in student_index.students.values():
            for name in list_name_forms(student.name):
                self._ids_by_name[name].add(student.id)
            for lms in LMS_NAMES:
                if lms in student.accounts:
                    number = extract_account_number(student.accounts[lms])
                    roster_ids.setdefault((lms, number), student.id)
        self._named_ids = {
            _get_account(uploader): self._find_ids_by_name(uploader.name)
            for claim in claims
            if (uploader := claim.record.uploader)
        }
        self.is_moodle_roster_current = self._is_moodle_roster_current(roster_ids)
        self.owner_ids = {
            account: student_id
            for account, student_id in roster_ids.items()
            if account[0] == "canvas" or self.is_moodle_roster_current
        }
        for account, student_ids in self._named_ids.items():
            if len(student_ids) == 1:
                self.owner_ids.setdefault(account, min(student_ids))
        for claim in claims:
            if claim.is_accepted and claim.account:
                self.owner_ids.setdefault(claim.account, claim.student_id)
        self._contested_accounts = self._infer_owners(claims)

    def find_dispute(self, claim: Claim) -> Dispute | None:
        """Return the evidence that `claim` is not from the student whom it names, if any."""
        if claim.is_accepted:
            return None
        if dispute := self._check_worksheet(claim):
            return dispute
        if not (uploader := claim.record.uploader):
            return None
        account = _get_account(uploader)
        if (owner_id := self.owner_ids.get(account)) == claim.student_id:
            return None
        sender = f"{uploader.name} ({account[0].title()} number {account[1]})"
        if account in self._contested_accounts.get(claim.student_id, ()):
            reason = f"it came from {sender}, and the uploads do not show whose account that is"
            return Dispute(reason, is_undecided=True)
        if claim.record.kind == "merged" and owner_id is None:
            return None
        return Dispute(f"it came from {sender}, not from {claim.student_id}", owner_id)

    def _check_worksheet(self, claim: Claim) -> Dispute | None:
        """Detect an edited ID, from the token or else from the name in the file."""
        record = claim.record
        if record.token:
            seed = self.student_index.editions[record.edition_code].assignment.seed
            if record.token == derive_student_token(seed, record.variant_id):
                return None
            owner_id = self._ids_by_token.get(record.token)
            owner = f"{owner_id}'s" if owner_id else "no"
            return Dispute(f"it has the token of {owner} worksheet", owner_id)
        named_ids = self._find_ids_by_name(record.student_name)
        if named_ids and claim.student_id not in named_ids:
            owner_id = min(named_ids) if len(named_ids) == 1 else None
            return Dispute(f"it was saved from the worksheet of {record.student_name}", owner_id)
        return None

    @cached_property
    def _ids_by_token(self) -> dict[str, str]:
        return {
            key.token: student_id
            for student_id, worksheets in self.student_index.worksheets.items()
            for _, key in worksheets
        }

    def _find_ids_by_name(self, name: str) -> set[str]:
        return self._ids_by_name.get(_normalize_name(name), set())

    def _is_moodle_roster_current(self, roster_ids: dict[LmsAccount, str]) -> bool:
        """Moodle numbers the participants anew for each assignment."""
        uploads = {key: ids for key, ids in self._named_ids.items() if key[0] == "moodle"}
        agreements = [
            not named_ids or roster_ids[account] in named_ids
            for account, named_ids in uploads.items()
            if account in roster_ids
        ]
        return not uploads or 2 * sum(agreements) > len(agreements)

    def _infer_owners(self, claims: list[Claim]) -> dict[str, set[LmsAccount]]:
        """Pair anonymous accounts and namesakes with students, where only one pairing is possible.

        Return the accounts that remain possible for each student without a pair.
        """
        owned = {(account[0], student_id) for account, student_id in self.owner_ids.items()}
        pairs = {
            (account, claim.student_id)
            for claim in claims
            if (account := claim.account)
            and account not in self.owner_ids
            and (account[0], claim.student_id) not in owned
            and claim.student_id in (self._named_ids[account] or {claim.student_id})
            and not self._check_worksheet(claim)
        }
        while True:
            accounts_by_student = defaultdict[str, set[LmsAccount]](set)
            for account, student_id in pairs:
                accounts_by_student[student_id].add(account)
            exclusive_ids = defaultdict[LmsAccount, list[str]](list)
            for student_id, accounts in accounts_by_student.items():
                if len(accounts) == 1:
                    exclusive_ids[min(accounts)].append(student_id)
            inferred = {account: ids[0] for account, ids in exclusive_ids.items() if len(ids) == 1}
            if not inferred:
                return accounts_by_student
            self.owner_ids |= inferred
            pairs = {pair for pair in pairs if pair[0] not in inferred}


def _get_account(uploader: Uploader) -> LmsAccount:
    return uploader.lms, extract_account_number(uploader.account)


def _normalize_name(name: str) -> str:
    return normalize_heading(unicodedata.normalize("NFKD", name))


def list_name_forms(name: str) -> set[str]:
    """Return each rotation of the words, so that `Zoë Ash` matches `Ash, Zoe` and `ashzoe`."""
    words = re.findall(r"[^\s,]+", name)
    rotations = ("".join(words[start:] + words[:start]) for start in range(len(words)))
    return set(map(_normalize_name, rotations)) - {""}
