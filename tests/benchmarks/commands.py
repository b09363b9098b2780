"""The commands that need no pipeline."""

import json
import sys
from itertools import cycle, islice

from olslab.data.serialization import write_csv
from tests.benchmarks import synthetic
from tests.benchmarks.table import format_row
from tests.benchmarks.timing import BenchmarkError, build_olslab_command

VERIFIED_FORMULAS = ["mpg ~ wt", "mpg ~ wt + factor(cyl)", "log(mpg) ~ wt * hp"]
VERIFIED_FUNCTIONS = ["summary", "anova", "confint", "coef", "AIC"]


def measure_fit_command(benchmark):
    write_csv(benchmark.directory / "table.csv", synthetic.generate_table(50, 10).round(6))
    commands = [
        build_olslab_command("fit", "table.csv", "y ~ ."),
        [sys.executable, "-c", "import pandas"],
        ["Rscript", "-e", "summary(lm(y ~ ., read.csv('table.csv')))"],
    ]
    seconds, pandas_seconds, r_seconds = benchmark.time_commands(commands, 9)
    yield format_row("`olslab fit`, 50 × 10", "Importing pandas", seconds, pandas_seconds, 1.2)
    yield format_row("`olslab fit`, 50 × 10", "Rscript", seconds, r_seconds)


def measure_verify(benchmark):
    small_count = benchmark.scale_size(100, len(VERIFIED_FUNCTIONS))
    counts = 10 * small_count, small_count
    commands = [build_olslab_command("verify", _write_transcript(benchmark, n)) for n in counts]
    verdict = json.loads(benchmark.run_command([*commands[0], "--json"]))
    if verdict["agrees"] != counts[0]:
        raise BenchmarkError(f"Expected {counts[0]} outputs that agree; got {verdict['headline']}")
    yield format_row(
        f"`olslab verify`, {counts[0]:,} outputs",
        f"The same on {small_count}",
        *benchmark.time_commands(commands, 3),
        target=10,
    )


def _write_transcript(benchmark, output_count):
    """Write R's console text for models that each drop a row, and return the file's name."""
    model_count, lines = output_count // len(VERIFIED_FUNCTIONS), []
    for index, formula in enumerate(islice(cycle(VERIFIED_FORMULAS), model_count)):
        lines.append(f"fit{index} <- lm({formula}, data = mtcars[-{index % 32 + 1}, ])")
        lines += [f"{function}(fit{index})" for function in VERIFIED_FUNCTIONS]
    (benchmark.directory / "analysis.R").write_text("\n".join(lines) + "\n")
    transcript = benchmark.run_command(["R", "--vanilla", "--quiet", "--file=analysis.R"])
    path = benchmark.directory / f"outputs{output_count}.txt"
    path.write_text(transcript, encoding="utf-8")
    return path.name
