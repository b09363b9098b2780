"""Find the loops whose results no printed output uses, such as simulations that are only plotted.

The analysis is by name, and may be wrong. A skipped loop's targets are unknown, so an output that
needs them after all shows that, and the document is then followed in full.
"""

import re
from collections.abc import Sequence

from olslab.interpreter.execution import side_effects
from olslab.r.syntax.nodes import Call, Name, Node
from olslab.verify.blocks import DocumentBlock

type StatementKey = tuple[int, str]  # the number of its first line, and its text

_LOOP_FUNCTION_PATTERN = re.compile(
    r"for|while|repeat|replicate|[slvm]apply|(future_)?[ip]?map2?(_\w+)?|fit_resamples|tune_grid"
)


def _is_loop(node: Node) -> bool:
    is_silent = isinstance(node, Call) and node.function in ("<-", "for", "while", "repeat")
    if not is_silent or side_effects.is_function_definition(node):
        return False
    return any(map(_LOOP_FUNCTION_PATTERN.fullmatch, side_effects.collect_called_functions(node)))


def find_unused_loops(blocks: Sequence[DocumentBlock]) -> set[StatementKey]:
    """Return the silent statements with a loop whose targets are not read before an output."""
    statements = [item for block in blocks if block.kind == "code" for item in block.statements]
    if not any(_is_loop(statement.node) for statement, _ in statements):
        return set()
    definitions = (x.node for x, _ in statements if side_effects.is_function_definition(x.node))
    function_variables = {
        name for node in definitions for name in side_effects.find_variables(node)
    }
    live_names, unused_loops, has_output = set[str](), set[StatementKey](), False
    for block in reversed(blocks):
        if block.kind != "code":
            has_output = block.kind == "output"
            continue
        for statement, line_number in reversed(block.statements):
            node = statement.node
            targets = {
                side_effects.resolve_assignment_target(x)[0]
                for x, _ in side_effects.iter_assignments(node)
            }
            is_used = not targets.isdisjoint(live_names) or not targets.isdisjoint(
                function_variables
            )
            if _is_loop(node) and not is_used and not side_effects.has_printing_call(node):
                unused_loops.add((line_number, statement.text))
            elif is_used or (has_output and not side_effects.is_plotting_call(node)):
                if (
                    isinstance(node, Call)
                    and node.function == "<-"
                    and isinstance(target := node.arguments[0][1], Name)
                    and not target.owner
                ):
                    live_names.discard(target.name)
                    node = node.arguments[1][1]
                live_names |= side_effects.find_variables(node)
    return unused_loops
