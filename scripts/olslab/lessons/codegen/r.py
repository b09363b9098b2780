"""The R code that a lesson shows and analysis.R runs.

Formulas are deparsed from their syntax trees and all names and labels are quoted, so that no text
from a config or a data file can be executed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from olslab.data.saved_datasets import ColumnSchema
from olslab.data.serialization import MAX_CSV_ROWS, SPREADSHEET_FORMULA_PATTERN
from olslab.lessons import files
from olslab.lessons.codegen.base import CodeGenerator, apply_aliases
from olslab.lessons.codegen.r_columns import R_DATE_CONVERSIONS, ColumnConverter, format_r_vector
from olslab.lessons.findings.estimates import MarginalSummary
from olslab.lessons.findings.remedies import Remedy
from olslab.lessons.step import TemplateContext
from olslab.models.spec import ModelSpec
from olslab.r.syntax.deparse import deparse_expression, deparse_name, deparse_string
from olslab.r.syntax.parser import parse_expression

DATASETS_NOT_IN_R = {"students", "sleep_pairs"}
TIME_SERIES_DATASETS = {"Seatbelts"}
_R_CLASS_BY_TYPE = {"integer": "numeric", "number": "numeric", "logical": "logical"}


_SUBSET_STATEMENT = "data <- data[rows, , drop = FALSE]"


class RCodeGenerator(CodeGenerator):
    def build_template_context(self) -> TemplateContext:
        return {
            "data": self.data,
            "saved_data": self.saved_data,
            "lm": self.lm,
            "x_and_y": self.x_and_y,
            "cases": self.cases,
            "weights_argument": self.weights_argument,
            "can_predict": self.fit["r_predict"] != "recomputes",
            "format_predict_call": self.format_predict_call,
            "format_compact_model": self.format_compact_model,
            "format_model": self.format_model,
            "format_remedy_model": self.format_remedy_model,
            "format_newey_west": self.format_newey_west,
            "format_term_tests": self.format_term_tests,
            "format_marginal_call": self.format_marginal_call,
            "format_contrast_weights": self.format_contrast_weights,
            "format_box_cox": self.format_box_cox,
            "format_sample_size": self.format_sample_size,
        }

    @property
    def data(self) -> str:
        source = self.data_metadata["source"]
        if not self.data_metadata["built_in"] or source in DATASETS_NOT_IN_R:
            return self.saved_data
        table = f"as.data.frame({source})" if source in TIME_SERIES_DATASETS else source
        return "\n".join([*self._libraries, f"data <- {table}", *self._format_sample_statements()])

    @property
    def saved_data(self) -> str:
        lines = [
            *self._libraries,
            *self._format_read_statements(),
            *self._format_type_conversions(),
            *self._format_sample_statements(),
        ]
        if not all(text.isascii() for text in (*lines, self.lm, self.cases)):
            lines[:0] = ['if (!l10n_info()[["UTF-8"]]) Sys.setlocale("LC_CTYPE", "C.UTF-8")']
        return "\n".join(lines)

    @property
    def lm(self) -> str:
        return self.format_fit_call(self.spec)

    def format_compact_model(self, model: str) -> str:
        return self.format_model(None, model=model)

    def format_model(self, formula: str | None, weighted: bool = True, model: str = "fit") -> str:
        """Return the call that fits `formula` to the rows of the fit named `model`."""
        rows = f"names(fitted({model}))" if self.drops_rows else None
        return self.format_fit_call(
            replace(self.build_alternative_spec(formula, weighted), subset=rows)
        )

    def format_remedy_model(self, remedy: Remedy, omitted_rows: Sequence[str]) -> str:
        """Return the call that fits the model of `remedy`, without `omitted_rows`."""
        rows = "names(fitted(fit))" if self.drops_rows else None
        call = self.format_fit_call(
            replace(self.build_remedy_spec(remedy), subset=None if omitted_rows else rows)
        )
        if not omitted_rows:
            return call
        kept = f"setdiff(names(fitted(fit)), {format_r_vector(omitted_rows)})"
        return f"{call.removesuffix(')')}, subset = {kept})"

    def format_newey_west(self, lag: int, row_order: str | bool) -> str | None:
        """Return the covariance's call; None with weights of 0, which sandwich counts as rows."""
        if self.fit["rows"]["zero_weight"]:
            return None
        order = format_order_argument(row_order)
        return f"sandwich::NeweyWest(fit, lag = {lag}, prewhite = FALSE{order})"

    def format_term_tests(self, anova_type: int) -> str | None:
        """Return None where car cannot handle aliased columns: in type III, or with no
        intercept.
        """
        if anova_type == 2 and self._has_aliased_columns and not self.fit["intercept"]:
            return None
        if anova_type < 3:
            return "anova(fit)" if anova_type == 1 else "car::Anova(fit)"
        sum_coded = replace(self.spec, contrasts=dict.fromkeys(self.fit["factors"], "contr.sum"))
        return (
            None
            if self._has_aliased_columns
            else f"car::Anova({self.format_fit_call(sum_coded)}, type = 3)"
        )

    def format_marginal_call(self, summary: MarginalSummary, level: float) -> str | None:
        """Return None where emmeans cannot rebuild the model's columns on its grid."""
        has_nonsyntactic_names = self.renames_coefficients or any(
            deparse_name(name) != name for name in self.fit["columns"]
        )
        if self.fit["r_predict"] != "plain" or has_nonsyntactic_names:
            return None
        model, summary = "fit", apply_aliases(summary)
        if aliases := summary.get("aliases"):
            columns = (
                f"data${alias} <- as.numeric(with(data, {self._format_expression(text)}))"
                for text, alias in aliases["names"].items()
            )
            model = f"local({{{'; '.join(columns)}; {self.format_model(aliases['formula'])}}})"
        column, by = deparse_string(summary["column"]), format_r_vector(summary["by"])
        by = by[2:-1] if len(summary["by"]) == 1 else by
        if summary["kind"] == "slopes":
            call, arguments = "emtrends", [by, f"var = {column}"]
        else:
            call, arguments = "emmeans", [column, f"by = {by}"] if summary["by"] else [column]
        at = ", ".join(
            f"{name} = {format_r_vector(values)}" for name, values in summary["at"].items()
        )
        if at:
            arguments.append(f"at = list({at})")
        if level != 0.95:
            arguments.append(f"level = {level}")
        if nesting := summary["nesting"]:
            parents = ", ".join(f"{name} = {format_r_vector(nesting[name])}" for name in nesting)
            arguments.append(f"nesting = list({parents})")
        elif self._has_aliased_columns or not self.fit["crossed"] or summary["has_computed_factor"]:
            arguments.append("nesting = NULL")
        return f"emmeans::{call}({', '.join([model, *arguments])})"

    def _format_expression(self, text: str) -> str:
        return deparse_expression(self._converter.convert_expression(parse_expression(text)))

    def format_box_cox(self, formula: str) -> str | None:
        """Return None with weights or no intercept, where car maximizes another likelihood."""
        is_supported = self.fit["intercept"] and not self.spec.weights
        return f"car::powerTransform({self.format_model(formula)})" if is_supported else None

    def format_sample_size(self, plan: Mapping[str, Any], level: float) -> str:
        pre, alpha = plan["sizes"][0]["pre"], round(1 - level, 12)
        arguments = f"u = {plan['df']}, f2 = {pre} / (1 - {pre}), sig.level = {alpha}"
        call = f"pwr::pwr.f2.test({arguments}, power = {plan['power']})"
        return f"ceiling({call}$v) + {plan['parameters']}"

    def format_contrast_weights(self, summary: MarginalSummary) -> str:
        arguments = (
            f"{deparse_name(name)} = {format_r_vector(weights)}"
            for name, weights in summary["weights"].items()
        )
        return f"list({', '.join(arguments)})"

    @property
    def is_full_rank_ols(self) -> bool:
        """Return whether the model has no weights, offset or aliased coefficient."""
        return (
            self.spec.weights is None and not self.fit["offsets"] and not self._has_aliased_columns
        )

    @property
    def _has_aliased_columns(self) -> bool:
        return self.fit["rank"] < len(self.fit["meanings"])

    @property
    def x_and_y(self) -> str:
        if columns := self.fit["plain_columns"]:
            return "x <- data${}\ny <- data${}".format(*map(deparse_name, columns))
        return (
            f"model <- {self.lm}\nx <- model.matrix(model)[, 2]\n"
            "y <- as.numeric(model.response(model.frame(model)))"
        )

    @property
    def cases(self) -> str:
        def format_column(name: str, values: Sequence[str | float]) -> str:
            vector = format_r_vector(values)
            if name in self._levels:
                ordered = _format_ordered_argument(self.data_metadata["columns"][name])
                vector = f"factor({vector}, levels = levels(data${deparse_name(name)}){ordered})"
            elif "codes" in (metadata := self.data_metadata["columns"][name]):
                codes = metadata["codes"]
                vector = format_r_vector(
                    [
                        codes.get(value, value) if isinstance(value, str) else value
                        for value in values
                    ]
                )
            elif metadata["type"] in R_DATE_CONVERSIONS and self._is_kept_as_date(name):
                vector = R_DATE_CONVERSIONS[metadata["type"]].format(vector)
            return f"{deparse_name(name)} = {vector}"

        columns = [format_column(name, values) for name, values in self.prediction_cases.items()]
        unused_columns = [
            name for name in self.fit["removed_columns"] if name not in self.prediction_cases
        ]
        columns += [
            f"{deparse_name(name)} = data[names(fitted(fit))[1], {deparse_string(name)}]"
            for name in unused_columns
        ]
        if any(deparse_name(name) != name for name in (*self.prediction_cases, *unused_columns)):
            columns.append("check.names = FALSE")
        return f"data.frame({', '.join(columns) or 'row.names = 1'})"

    def format_predict_call(self, arguments: str, model: str = "fit") -> str:
        """Return the call that predicts `new`. `arguments` starts with a comma."""
        call = f"predict({model}, {self.prediction_rows}{arguments})"
        return call if self.fit["r_predict"] == "plain" else f"head({call}, nrow(new))"

    @property
    def prediction_rows(self) -> str:
        """Return `new`; if it must get the fit's factor levels, bound to the fitted rows."""
        if self.fit["r_predict"] == "plain":
            return "new"
        return "rbind(new, data[rownames(model.frame(fit)), names(new), drop = FALSE])"

    @property
    def weights_argument(self) -> str:
        """Return a prediction interval's `weights` argument with its comma. R's default is 1."""
        if self.new_weights is None:
            return ""
        values = self.new_weights["values"]
        if self.new_weights["source"] == "median":
            return f", weights = {values[0]!r}".removesuffix(".0")
        if not self.new_weights["uses_fitted_state"]:
            expression = self.spec.to_r_arguments(self.data_metadata["columns"])["weights"]
            converted = self._converter.convert_expression(expression)
            return f", weights = ~ {deparse_expression(converted)}"
        # R would recompute a mean or a level from the new rows, so it gets the numbers.
        if self.fit["r_predict"] == "plain":
            return f", weights = {format_r_vector(values)}"
        # format_predict_call() appends the fitted rows.
        return f", weights = c({format_r_vector(values)}, weights(fit))"

    @property
    def renames_coefficients(self) -> bool:
        """Return whether a conversion in the formula changes R's coefficient names."""
        formula = self.spec.to_r_arguments(self.data_metadata["columns"])["formula"]
        return self._converter.convert_formula(formula) != formula

    @property
    def _converter(self) -> ColumnConverter:
        return ColumnConverter(self.data_metadata["columns"], self.fit)

    @property
    def _libraries(self) -> list[str]:
        return ["library(splines)"] if self.fit["splines"] else []

    def format_fit_call(self, spec: ModelSpec) -> str:
        arguments = spec.to_r_arguments(self.data_metadata["columns"])
        formula = deparse_expression(self._converter.convert_formula(arguments.pop("formula")))
        convert = self._converter.convert_expression
        others = (
            f"{name} = {deparse_expression(node if name in ('family', 'data') else convert(node))}"
            for name, node in arguments.items()
        )
        return f"{spec.function_name}({', '.join([formula, *others])})"

    def _is_kept_as_date(self, name: str) -> bool:
        """Return whether `name` stays a date: R can compare dates with text, but not
        transform them.
        """
        return name in self.fit["label_columns"]

    @cached_property
    def _levels(self) -> Mapping[str, Sequence[str]]:
        used = {name: self.data_metadata["columns"][name] for name in self.fit["columns"]}
        return self.fit["text_levels"] | {
            name: metadata["levels"]
            for name, metadata in used.items()
            if "levels" in metadata
            and ("codes" not in metadata or name in self.fit["label_columns"])
        }

    def _format_read_statements(self) -> list[str]:
        if self.data_metadata["n_rows"] > MAX_CSV_ROWS:
            has_integer_names = (
                self.data_metadata["row_names"] == "integer"
            )  # or R names a row 1e+05
            names = "as.integer(data[[1]])" if has_integer_names else "data[[1]]"
            return [
                'data <- as.data.frame(nanoparquet::read_parquet("data.parquet"))',
                f"data <- data.frame(data[-1], row.names = {names}, check.names = FALSE)",
                "data[] <- lapply(data, function(x) if (is.integer(x)) as.numeric(x) else x)",
            ]
        classes = {
            name: _R_CLASS_BY_TYPE.get(column["type"], "character")
            for name, column in self.data_metadata["columns"].items()
        }
        # The published file has fewer columns than the full one, and the code must read both.
        class_argument = (
            '"character"'
            if self.published_columns
            else format_r_vector(["character", *classes.values()])
        )
        lines = [
            f'data <- read.csv("{files.DATA_CSV}", row.names = 1, check.names = FALSE, '
            'na.strings = "",',
            f'                 encoding = "UTF-8", colClasses = {class_argument})',
        ]
        if self.data_metadata["defused"]:
            pattern = deparse_string(f"(?s)^'({SPREADSHEET_FORMULA_PATTERN})")
            lines += [
                "# In the file, an apostrophe keeps spreadsheets from running text as a formula.",
                f'plain <- function(x) if (is.character(x)) sub({pattern}, "\\\\1", x, perl = TRUE)'
                " else x",
                "data[] <- lapply(data, plain)",
                "dimnames(data) <- lapply(dimnames(data), plain)",
            ]
        used_names = self.published_columns.used if self.published_columns else []
        for r_class in ("numeric", "logical"):
            if columns := [name for name in used_names if classes[name] == r_class]:
                lines += [
                    f"columns <- {format_r_vector(columns)}",
                    f"data[columns] <- lapply(data[columns], as.{r_class})",
                ]
        return lines

    def _format_type_conversions(self) -> list[str]:
        zeroed_names = self.published_columns.zeroed if self.published_columns else []
        lines = [
            f"data${name} <- ifelse(is.na(data${name}), NA, 0)  # only its missing values matter"
            for name in map(deparse_name, zeroed_names)
        ]
        for name in self.fit["columns"]:
            if name in zeroed_names:
                continue
            column, metadata = f"data${deparse_name(name)}", self.data_metadata["columns"][name]
            if name in self._levels:
                ordered = _format_ordered_argument(metadata)
                levels = format_r_vector(self._levels[name])
                lines.append(f"{column} <- factor({column}, levels = {levels}{ordered})")
                if isinstance(contrasts := metadata.get("contrasts"), str):
                    lines.append(f"contrasts({column}) <- {deparse_string(contrasts)}")
                elif contrasts:
                    weights = (
                        f"{deparse_name(label)} = {format_r_vector(values)}"
                        for label, values in contrasts.items()
                    )
                    matrix = f"cbind({', '.join(weights)})"
                    lines.append(f"contrasts({column}, {len(contrasts)}) <- {matrix}")
            elif "codes" in metadata:
                lines.append(
                    f"{column} <- {self._converter.format_recoding(name, column, to_codes=True)}"
                )
            elif metadata["type"] in R_DATE_CONVERSIONS:
                dates = R_DATE_CONVERSIONS[metadata["type"]].format(column)
                if not self._is_kept_as_date(name):
                    dates = f"as.numeric({dates})"
                lines.append(f"{column} <- {dates}")
        return lines

    def _format_sample_statements(self) -> list[str]:
        choice = self.sample_metadata["choice"]
        if "rows" in choice:
            return [
                f"rows <- {format_r_vector([str(name) for name in choice['rows']])}",
                _SUBSET_STATEMENT,
            ]
        if choice:
            statement = f"rows <- sample(nrow(data), {choice['n']:.0f})"
            return [f"set.seed({choice['seed']:.0f})", statement, _SUBSET_STATEMENT]
        return []


def format_order_argument(row_order: str | bool) -> str:
    """Return the `order.by` argument with its comma; empty unless `row_order` names a column."""
    if not isinstance(row_order, str):
        return ""
    return f", order.by = data[names(fitted(fit)), {deparse_string(row_order)}]"


def _format_ordered_argument(metadata: ColumnSchema) -> str:
    return ", ordered = TRUE" if metadata.get("ordered") else ""
