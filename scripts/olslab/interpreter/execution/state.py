"""The state of a session, and the result of one statement."""

import re
from dataclasses import dataclass, field

import numpy as np

from olslab.errors import OlslabError
from olslab.interpreter.objects import (
    FailureCause,
    PrintMethod,
    RDataFrame,
    RValue,
    UnknownValue,
    UnknownValueError,
)
from olslab.r.syntax.nodes import Call, Node

_UNSEEDED_STREAM = UnknownValue("random numbers are drawn with no set.seed() before them")


@dataclass(frozen=True)
class StatementResult:
    """What a statement prints or, in `failure_reason`, why that is unknown."""

    code: str
    print_methods: list[PrintMethod]
    failure_reason: str = ""
    is_invisible: bool = False  # it is unlikely to print, as with an assignment
    is_output_ignored: bool = False  # its output is not a result, as with library()
    reports_environment: bool = False  # it prints a time or versions, as sessionInfo() does
    digits: int | None = None
    frame: RDataFrame | None = None  # the printed value, if it is a data frame
    root_cause: FailureCause | None = None  # set with `failure_reason`, except for plots


@dataclass
class SessionState:
    """The mutable state that a session shares with its copies from `with_data_scope`."""

    random_stream: np.random.MT19937 | UnknownValue = _UNSEEDED_STREAM
    sampler: str = ""  # the `sample.kind`, once the code sets it
    unknown_rng_kind: UnknownValue | None = None  # after RNGkind()
    unknown_globals: UnknownValue | None = None  # after load() or source()
    emitted_print_methods: list[PrintMethod] = field(default_factory=list)
    function_holders: set[str] = field(default_factory=set)  # variables that may hold a closure
    superassigned_names: set[str] = field(default_factory=set)  # variables that those can assign
    has_printing_function: bool = False
    attached_names: list[str] = field(default_factory=list)
    referenced_names: set[str] = field(default_factory=set)  # in the statements so far
    load_code: dict[str, Node] = field(default_factory=dict)  # by pinned name
    replaced_reader: tuple[Call, RValue] | None = None  # while a pinned table is being loaded


def find_root_cause(error: BaseException | None) -> FailureCause | None:
    """Search the chain of errors, since a formula re-raises one with its own message."""
    while isinstance(error, UnknownValueError):
        if error.root_cause:
            return error.root_cause
        error = error.__context__
    return None


def format_as_clause(error: OlslabError) -> str:
    message = str(error).rstrip(".")
    if re.match(r"(The|There|In|A|No) ", message):
        return message[0].lower() + message[1:]
    return message
