"""The lines of a lesson's Python that depend on the analysis."""

from collections.abc import Sequence
from dataclasses import replace

from olslab.lessons import files
from olslab.lessons.codegen.base import CodeGenerator, apply_aliases, wrap_items
from olslab.lessons.findings.estimates import MarginalSummary
from olslab.lessons.findings.remedies import Remedy
from olslab.lessons.step import TemplateContext
from olslab.models.spec import ModelSpec, format_python_literal


class PythonCodeGenerator(CodeGenerator):
    def build_template_context(self) -> TemplateContext:
        return {
            "data": self.data,
            "lm": self.lm,
            "compact": self.compact,
            "x_and_y": self.x_and_y,
            "cases": self.cases,
            "weights_argument": self.weights_argument,
            "format_literal": format_python_literal,
            "format_model": self.format_model,
            "format_remedy_model": self.format_remedy_model,
            "format_newey_west": self.format_newey_west,
            "format_marginal_call": self.format_marginal_call,
            "format_contrast_weights": self.format_contrast_weights,
        }

    @property
    def data(self) -> str:
        source, choice = self.data_metadata["source"], self.sample_metadata["choice"]
        load_call = (
            f"dataset({format_python_literal(source)})"
            if self.data_metadata["built_in"]
            else f'read_saved("{files.DATA_CSV}")'
        )
        lines = [f"data = olslab.{load_call}"]
        if "rows" in choice:
            names = self._format_rows(choice["rows"])
            lines += [f"rows = [{names}]", "data = data.loc[rows]"]
        elif choice:
            sample_call = f"olslab.sample(len(data), {choice['n']:.0f}, seed={choice['seed']:.0f})"
            lines += [f"rows = {sample_call}", "data = data.iloc[rows - 1]  # R counts from 1"]
        return "\n".join(lines)

    @property
    def lm(self) -> str:
        return self.format_fit_call(self.spec)

    def format_fit_call(self, spec: ModelSpec) -> str:
        return f"olslab.{spec.function_name}({', '.join(spec.to_python_arguments())})"

    @property
    def compact(self) -> str:
        return self.format_model(None, model=self.lm)

    def format_model(self, formula: str | None, weighted: bool = True, model: str = "fit") -> str:
        """Return the call that fits `formula` to the rows of the fit named `model`."""
        return self._format_refit(self.build_alternative_spec(formula, weighted), model)

    def format_remedy_model(self, remedy: Remedy, omitted_rows: Sequence[str]) -> str:
        """Return the call that fits the model of `remedy`, without `omitted_rows`."""
        call = self._format_refit(self.build_remedy_spec(remedy))
        if not omitted_rows:
            return call
        return f"{call}.update(subset=fit.fitted.index.drop([{self._format_rows(omitted_rows)}]))"

    def _format_rows(self, row_names: Sequence[str | int]) -> str:
        row_name_type = int if self.data_metadata["row_names"] == "integer" else str
        literals = [format_python_literal(row_name_type(name)) for name in row_names]
        return wrap_items(literals, " " * 8)

    def format_newey_west(self, lag: int, row_order: str | bool) -> str:
        """Return the lines that define `ordered`, the fit in time order, and its `covariance`."""
        ordered = "fit"
        if isinstance(row_order, str):
            column = f"data.loc[fit.fitted.index, {format_python_literal(row_order)}]"
            ordered = f'fit.update(subset={column}.sort_values(kind="stable").index)'
        return f'ordered = {ordered}\ncovariance = ordered.vcov("NeweyWest", lag={lag})'

    def _format_refit(self, spec: ModelSpec, model: str = "fit", data: str = "data") -> str:
        arguments = replace(spec, subset=None).to_python_arguments()
        arguments[1] = data
        if self.drops_rows:
            arguments.append(f"subset={model}.fitted.index")
        return f"olslab.{spec.function_name}({', '.join(arguments)})"

    def format_marginal_call(self, summary: MarginalSummary, level: float) -> str:
        model, summary = "fit", apply_aliases(summary)
        if aliases := summary.get("aliases"):
            columns = (
                f"{alias}=olslab.lm({format_python_literal(f'{text} ~ 1')}, data)"
                ".model_frame().iloc[:, 0]"
                for text, alias in aliases["names"].items()
            )
            spec = self.build_alternative_spec(aliases["formula"])
            model = self._format_refit(spec, data=f"data.assign({', '.join(columns)})")
        by = summary["by"][0] if len(summary["by"]) == 1 else summary["by"]
        options = {"by": by, "at": summary["at"], "level": None if level == 0.95 else level}
        arguments = (
            f"{name}={format_python_literal(value)}" for name, value in options.items() if value
        )
        column = format_python_literal(summary["column"])
        return f"{model}.{summary['kind']}({', '.join([column, *arguments])})"

    def format_contrast_weights(self, summary: MarginalSummary) -> str:
        return format_python_literal(summary["weights"])

    @property
    def x_and_y(self) -> str:
        if columns := self.fit["plain_columns"]:
            return "x, y = data[{}], data[{}]".format(*map(format_python_literal, columns))
        return f"X, y, _ = {self.lm}.arrays()\nx = X[:, 1]"

    @property
    def weights_argument(self) -> str:
        """Return a prediction interval's `weights` argument with its comma; empty for the
        default.
        """
        if self.new_weights is None or self.new_weights["source"] == "expression":
            return ""
        return f", weights={self.new_weights['values'][0]!r}".removesuffix(".0")

    @property
    def cases(self) -> str:
        if not self.prediction_cases:
            return "data.head(1)"
        columns = []
        for name, values in self.prediction_cases.items():
            items = wrap_items(list(map(format_python_literal, values)), " " * 8)
            columns.append(f"{format_python_literal(name)}: [{items}]")
        return f"{{{', '.join(columns)}}}"
