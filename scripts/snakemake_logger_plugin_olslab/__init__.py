"""Snakemake's log as `olslab run` shows it: the progress, and the cause of each failure."""

import sys
from logging import ERROR, LogRecord
from pathlib import Path
from typing import NamedTuple

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from olslab.pipeline.job import FAILURE_PREFIX

# Snakemake logs these after any failed job. They name no cause.
GENERIC_ERRORS = ("Exiting because a job execution failed", "At least one job did not complete")


class JobFailure(NamedTuple):
    entry_name: str
    rule_name: str
    cause: str


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    has_filter = True  # it receives every record, so that --quiet hides no cause
    writes_to_file = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._reset_state()

    def _reset_state(self) -> None:
        self.events: set[LogEvent | None] = set()
        self.records: list[LogRecord] = []
        self.failures: dict[int, JobFailure] = {}  # by job ID, until a retry succeeds
        self.step_errors: set[str] = set()  # the messages that olslab's steps raised
        self.reported_tenths = 0
        self.all_jobs_finished = False

    def emit(self, record: LogRecord) -> None:
        fields = vars(record)
        self.events.add(event := fields.get("event"))
        if event == LogEvent.JOB_ERROR:
            self._record_failure(record)
            return
        if event == LogEvent.PROGRESS:
            self.all_jobs_finished = fields["done"] == fields["total"]
            self._show_progress(fields["done"], fields["total"])
        elif event == LogEvent.JOB_FINISHED:
            self.failures.pop(fields["job_id"], None)
        self.records.append(record)

    def _record_failure(self, record: LogRecord) -> None:
        """Take the cause from the step's log or, if the step wrote none, from the executor."""
        fields = vars(record)
        log = Path(fields["log"][0]) if fields["log"] else None
        log_text = log.read_text(encoding="utf-8") if log and log.exists() else ""
        if cause := log_text.partition(FAILURE_PREFIX)[2].strip():
            self.step_errors.add(cause)
        else:
            cause = (fields["rule_msg"] or "The job failed before its step ended.").strip()
        entry_name = log.parents[1].name if log else "results"
        self.failures[fields["jobid"]] = JobFailure(entry_name, fields["rule_name"], cause)

    def _show_progress(self, done: int, total: int) -> None:
        if sys.stderr.isatty():
            bar = ("#" * (30 * done // total)).ljust(30, ".")
            print(f"\r[{bar}] {done} of {total} steps", end="", file=sys.stderr, flush=True)
        elif 10 * done // total >= self.reported_tenths + 2 or done == total:
            self.reported_tenths = 10 * done // total
            print(f"{done} of {total} steps", file=sys.stderr, flush=True)

    def _format_errors(self) -> list[str]:
        """Return a line for each failed job, then Snakemake's and the executor's other errors."""
        by_cause: dict[tuple[str, str], str] = {}  # two steps of an entry may share a cause
        for entry_name, rule_name, cause in self.failures.values():
            by_cause.setdefault(
                (entry_name, cause), f"Error in {entry_name}, step {rule_name}: {cause}"
            )
        redundant = [*self.step_errors, *GENERIC_ERRORS] if by_cause else self.step_errors
        errors = (self.format(record) for record in self.records if record.levelno >= ERROR)
        others = (text for text in errors if not any(known in text for known in redundant))
        return [*by_cause.values(), *dict.fromkeys(others)]

    def _format_summary(self) -> list[str]:
        if errors := self._format_errors():
            # Errors of attempts that a retry made good are not errors of the run.
            return [] if self.all_jobs_finished else errors
        if LogEvent.WORKFLOW_STARTED not in self.events or self.common_settings.dryrun:
            return [self.format(record) for record in self.records]  # the answer to a query
        if LogEvent.RUN_INFO not in self.events:
            return ["Nothing to be done: the results are up to date."]
        return []

    def close(self) -> None:
        if LogEvent.PROGRESS in self.events and sys.stderr.isatty():
            print(file=sys.stderr)
        for line in self._format_summary():
            print(line, file=sys.stderr)
        self._reset_state()
        super().close()
