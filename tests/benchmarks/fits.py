"""Models of a table that is in memory, with their results printed. Each side times itself."""

import statistics
import timeit
from functools import partial

import olslab
from tests.benchmarks import synthetic
from tests.benchmarks.table import format_row
from tests.benchmarks.timing import build_peer_command

LINEAR_TARGET = 0.25
LINEAR_SHAPES = [  # rows, numeric predictors, and whether to add a factor and missing values
    (3_000_000, 2, False),
    (1_000_000, 10, False),
    (500_000, 6, True),
    (150_000, 40, True),
    (50_000, 120, False),
    (200, 4, True),
]
LOGISTIC_SHAPES = [(500_000, 10), (200, 4)]
REPLICATE_COUNT, FOLD_COUNT = 2_000, 10
ROUND_COUNT = 3
MIN_ROWS_PER_ROUND = 20_000  # a small fit is repeated, because R's clock counts milliseconds
MIN_SMOKE_ROWS = 200


def measure_linear_fits(benchmark):
    for row_count, predictor_count, has_factor in LINEAR_SHAPES:
        row_count = benchmark.scale_size(row_count, MIN_SMOKE_ROWS)
        table = synthetic.generate_table(row_count, predictor_count)
        work = f"`lm()` and its printed summary, {row_count:,} × {predictor_count}"
        if has_factor:
            table = synthetic.add_factor_and_missing_values(table)
            work += ", a factor and missing values"
        task = partial(_print_summary, olslab.lm, table)
        peers = {"lm": "R `lm`", "feols": "fixest"}
        yield _compare_task(benchmark, work, table, task, peers, target=LINEAR_TARGET)


def measure_logistic_fits(benchmark):
    for row_count, predictor_count in LOGISTIC_SHAPES:
        row_count = benchmark.scale_size(row_count, MIN_SMOKE_ROWS)
        table = synthetic.generate_binary_table(row_count, predictor_count)
        work = f"Logistic `glm()` and its printed summary, {row_count:,} × {predictor_count}"
        task = partial(_print_summary, partial(olslab.glm, family="binomial"), table)
        yield _compare_task(benchmark, work, table, task, {"glm": "R `glm`", "feglm": "fixest"})


def measure_resampling(benchmark):
    replicate_count = benchmark.scale_size(REPLICATE_COUNT)
    models = {
        "lm": (olslab.lm, synthetic.generate_table(400, 4)),
        "glm": (partial(olslab.glm, family="binomial"), synthetic.generate_binary_table(400, 4)),
    }
    for name, (fit_model, table) in models.items():
        yield _compare_task(
            benchmark,
            f"{replicate_count:,} bootstrap refits of `{name}()`, 400 × 4",
            table,
            partial(_print_bootstrap, fit_model, table, replicate_count),
            {f"bootstrap_{name}": f"R: a loop of `{name}.fit`"},
            resample_count=replicate_count,
        )
    table = synthetic.generate_table(benchmark.scale_size(100_000), 10)
    yield _compare_task(
        benchmark,
        f"{FOLD_COUNT}-fold cross-validation of `lm()`, {len(table):,} × 10",
        table,
        lambda: str(olslab.lm(synthetic.build_formula(table), table).cross_validate(FOLD_COUNT)),
        {"cross_validate": "R: a loop of `lm.fit`"},
        resample_count=FOLD_COUNT,
    )


def _print_summary(fit_model, table):
    return str(fit_model(synthetic.build_formula(table), table).summary())


def _print_bootstrap(fit_model, table, replicate_count):
    fit = fit_model(synthetic.build_formula(table), table)
    return str(fit.bootstrap_coefficients(replicate_count))


def _compare_task(benchmark, work, table, run_task, peers, target=None, resample_count=1):
    """Time `run_task` beside the fastest of `peers`, which maps tasks of fits.R to their labels."""
    call_count = benchmark.scale_size(max(1, MIN_ROWS_PER_ROUND // (len(table) * resample_count)))
    round_count = benchmark.scale_rounds(ROUND_COUNT)
    table.to_parquet(benchmark.directory / "table.parquet")
    arguments = synthetic.build_formula(table), call_count, round_count, resample_count
    output = benchmark.run_command(build_peer_command("fits.R", *arguments, *peers))
    peer_seconds, peer = min(zip(map(float, output.split()), peers.values(), strict=True))
    run_task()  # as in fits.R, the first call loads libraries and is not timed
    samples = timeit.repeat(run_task, number=call_count, repeat=round_count)
    return format_row(work, peer, statistics.median(samples) / call_count, peer_seconds, target)
