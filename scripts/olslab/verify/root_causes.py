"""Group unchecked outputs under the failures that block them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from olslab.verify.blocks import DocumentBlock
from olslab.verify.verdicts import OutputVerdict

MAX_LISTED_CAUSE_COUNT = 10
MAX_LISTED_LINE_COUNT = 5

_MISSING_TABLE = re.compile(
    r"(?:(?P<package>[A-Za-z][\w.]*)::)?(?P<name>[A-Za-z][\w.]*) "
    r"is not (?:built in|defined in the code shown)"
)
_LIBRARY_CALL = re.compile(
    r"""\b(?:library|require)\(\s*["']?([A-Za-z][A-Za-z0-9.]*)["']?\s*[,)]"""
)


@dataclass(frozen=True)
class RootCause:
    reason: str
    cause_lines: list[int]
    output_lines: list[int]
    command: str = ""  # a shell command that writes the missing package data to a file

    def __str__(self) -> str:
        line_numbers = ", ".join(map(str, self.cause_lines[:MAX_LISTED_LINE_COUNT]))
        if len(self.cause_lines) > MAX_LISTED_LINE_COUNT:
            line_numbers += ", ..."
        noun = "line" if len(self.cause_lines) == 1 else "lines"
        text = f"{len(self.output_lines):4}  {self.reason} ({noun} {line_numbers})"
        return f"{text}\n        {self.command}" if self.command else text


def collect_root_causes(
    unchecked: Iterable[OutputVerdict], blocks: list[DocumentBlock]
) -> list[RootCause]:
    """Return the distinct causes, with the one that blocks the most outputs first."""
    groups: dict[str, list[OutputVerdict]] = defaultdict(list)
    for output in unchecked:
        groups[output.root_cause.reason if output.root_cause else output.reason].append(output)
    code = "\n".join(block.text for block in blocks if block.kind == "code")
    causes = []
    for reason, outputs in sorted(groups.items(), key=lambda item: -len(item[1])):
        cause_lines = {x.root_cause.line_number if x.root_cause else x.line for x in outputs}
        description, command = _describe_package_data(reason, code)
        output_lines = [output.line for output in outputs]
        causes.append(RootCause(description, sorted(cause_lines), output_lines, command))
    return causes


def format_root_causes(causes: list[RootCause]) -> str:
    lines = [str(cause) for cause in causes[:MAX_LISTED_CAUSE_COUNT]]
    if other_causes := causes[MAX_LISTED_CAUSE_COUNT:]:
        output_count = sum(len(cause.output_lines) for cause in other_causes)
        lines.append(f"{output_count:4}  other causes, which --json and --html list")
    return "\n".join(["Unchecked outputs, by root cause:", *lines])


def _describe_package_data(reason: str, code: str) -> tuple[str, str]:
    """If `reason` is a table that a package may hold, name the package and an export command."""
    if not (match := _MISSING_TABLE.match(reason)):
        return reason, ""
    name, name_pattern = match["name"], re.escape(match["name"])
    packages = re.findall(
        rf"""\bdata\(\s*["']?{name_pattern}["']?\s*,\s*package\s*=\s*["']([A-Za-z0-9.]+)["']""",
        code,
    )
    packages += re.findall(rf"([A-Za-z][A-Za-z0-9.]*)::{name_pattern}(?![\w.])", code)
    if packages:
        packages = packages[:1]
        source = f"{name} is data of the package {packages[0]}"
    elif packages := list(dict.fromkeys(_LIBRARY_CALL.findall(code))):
        owner = packages[0] if len(packages) == 1 else f"one of {', '.join(packages)}"
        source = f"{name} is not defined in the code shown, and may be data of {owner}"
    else:
        return reason, ""
    if len(packages) == 1:
        load_code = f"library({packages[0]})"
    else:  # only one of them need be installed
        quoted_names = ", ".join(f'"{package}"' for package in packages)
        load_code = f"for (p in c({quoted_names})) require(p, character.only = TRUE)"
    return (
        f"{source}; run this, then add --data {name}={name}.rds",
        f"Rscript -e '{load_code}; data({name}); saveRDS(as.data.frame({name}), \"{name}.rds\")'",
    )
