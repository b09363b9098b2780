"""R's influence.measures(), with the abbreviated names in its headings."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from olslab.errors import OlslabError
from olslab.interpreter.arguments import require_source
from olslab.interpreter.attributes import coerce_to_matrix
from olslab.interpreter.evaluator import Interpreter
from olslab.interpreter.model_object import RModel, require_model
from olslab.interpreter.objects import RList, RMatrix, RValue, list_fields
from olslab.interpreter.printing import build_matrix_table
from olslab.interpreter.registry import register_builtin
from olslab.r.output.printout import (
    EchoedCode,
    PrintedTable,
    Printout,
    build_number_cells,
    build_printed_text,
)

_ABBREVIATION_LENGTH = 4


def _abbreviate_name(name: str, length: int) -> str:
    """Drop lowercase vowels, then other lowercase letters, then any character, from the right."""
    characters = list(name)
    for pattern in ("[aeiou]", "[a-z]", "."):
        for index in range(len(characters) - 1, 0, -1):
            if len(characters) > length and re.match(pattern, characters[index]):
                del characters[index]
    return "".join(characters)


def _abbreviate_names(names: Sequence[str]) -> list[str]:
    """Abbreviate as R does for names without spaces. Names that would be equal stay longer."""
    lengths = [_ABBREVIATION_LENGTH] * len(names)
    while True:
        results = list(map(_abbreviate_name, names, lengths, strict=True))
        longer = [
            n + (results.count(x) > 1 and x != name)
            for n, x, name in zip(lengths, results, names, strict=True)
        ]
        if longer == lengths:
            return results
        lengths = longer


@register_builtin("influence.measures", package="stats")
def tabulate_influence(model: RValue, *, interpreter: Interpreter) -> RList:
    model = require_model(model)
    regression, influence = model.linear_model, model.reject_na_exclude(model.fit.influence())
    if regression.aliased_columns.size or regression.leverage.max() > 1 - 1e-10:
        raise OlslabError(
            "influence.measures() is not supported with an aliased coefficient or a leverage of 1"
        )
    dfbetas = model.fit.dfbetas().to_numpy()
    measures = influence[["dffits", "covratio", "cooks_distance", "hat"]].to_numpy()
    (dffits, ratios, distances, leverages), (n, k) = measures.T, dfbetas.shape
    flags = [
        np.abs(dfbetas) > 1,
        np.abs(dffits) > 3 * np.sqrt(k / (n - k)),
        np.abs(1 - ratios) > 3 * k / (n - k),
        special.fdtr(k, n - k, distances) > 0.5,
        leverages > 3 * k / n,
    ]
    names = _abbreviate_names(
        [x.replace("(Intercept)", "1_") for x in regression.design.column_names]
    )
    headings = [*(f"dfb.{name}" for name in names), "dffit", "cov.r", "cook.d", "hat"]
    matrix = interpreter.perturb_value(
        RMatrix(np.hstack([dfbetas, measures]), list(map(str, influence.index)), headings)
    )

    def print_method(digits: int) -> Printout:
        table = build_matrix_table(matrix, max(3, digits - 4))
        heading = build_printed_text("Influence measures of")
        return [
            heading,
            EchoedCode(model.call_text),
            replace(table, columns=[*table.columns, ("inf", [""] * n)]),
        ]

    mask = replace(matrix, values=np.column_stack(flags).astype(float), is_logical=True)
    return RList.from_mapping({"infmat": matrix, "is.inf": mask}, "infl", print_method, model)


@register_builtin("summary", package="base", r_class="infl")
def summarize_influence(object: RList) -> RList:
    """Return the table of the rows that any measure flags, to two decimals."""
    matrix, mask = (coerce_to_matrix(value) for _, value in list_fields(object))
    rows = np.flatnonzero(mask.values.any(axis=1))
    table = PrintedTable(
        [(matrix.row_names or [])[row] for row in rows.tolist()],
        [
            (name, build_number_cells(x, 1, 2))
            for name, x in zip(matrix.column_names or [], matrix.values[rows].T, strict=True)
        ],
    )
    lines: Printout = [
        build_printed_text("Potentially influential observations of"),
        EchoedCode(require_source(object, RModel, "influence.measures()").call_text),
        table if rows.size else build_printed_text("NONE numeric(0)"),
    ]
    return RList([], "summary.infl", lambda _: lines)
