"""The `olslab fit` command."""

from importlib import import_module
lazy from concurrent.futures import ThreadPoolExecutor

import click
lazy import pandas as pd

from olslab.cli.options import (
    contrasts_option,
    load_table_argument,
    parse_contrast_options,
    read_option,
    subset_option,
    weights_option,
)
lazy from olslab.api.fit import glm, lm
lazy from olslab.formula.required_columns import find_required_columns
lazy from olslab.models.irls import DEFAULT_MAX_ITERATIONS
lazy from olslab.pipeline.imports import defer_numpy_submodules


@click.command()
@click.argument("data")
@click.argument("formula")
@click.option(
    "--family",
    help="Fit a GLM: binomial, poisson, Gamma, gaussian, inverse.gaussian, quasibinomial or "
    "quasipoisson.",
)
@click.option("--link", help="The GLM's link, such as probit or log; by default, the family's.")
@click.option("--maxit", type=int, help="The GLM's largest number of iterations.  [default: 25]")
@weights_option
@subset_option
@contrasts_option
@click.option(
    "--anova", "anova_type", type=int, metavar="TYPE", help="Add an ANOVA of type 1, 2 or 3."
)
@click.option(
    "--means",
    "mean_factors",
    multiple=True,
    metavar="FACTOR",
    help="Add marginal means and their pairs. Repeatable.",
)
@click.option(
    "--by",
    "by_factors",
    multiple=True,
    metavar="FACTOR",
    help="Give the means within each level of this.",
)
@click.option(
    "--adjust",
    default="tukey",
    help="For the pairs: tukey, holm, bonferroni, fdr, scheffe or none.",
)
@click.option("--robust", "--vcov", "vcov_kind", metavar="KIND", help="Robust errors: HC0 to HC4.")
@click.option(
    "--cluster",
    "clusters",
    multiple=True,
    metavar="COLUMN",
    help="Clustered errors. Repeat it, or write '~firm + year', to cluster in several ways.",
)
@click.option("--fix-vcov", is_flag=True, help="Set the covariance's negative eigenvalues to zero.")
@click.option("--lag", type=int, help="Newey–West errors, up to this lag.")
@read_option
def fit(
    data: str,
    formula: str,
    family: str | None,
    link: str | None,
    maxit: int | None,
    weights: str | None,
    subset: str | None,
    contrast_options: tuple[str, ...],
    anova_type: int | None,
    mean_factors: tuple[str, ...],
    by_factors: tuple[str, ...],
    adjust: str,
    vcov_kind: str | None,
    clusters: tuple[str, ...],
    fix_vcov: bool,
    lag: int | None,
    read_options: tuple[str, ...],
) -> None:
    """Print R's summary() of a model.

    DATA is a file, a URL, or a built-in name such as cars. FORMULA is R's, in quotes:
    'dist ~ speed'.
    """
    if by_factors and not mean_factors:
        raise click.UsageError("--by needs --means")
    if family is None and (link, maxit) != (None, None):
        raise click.UsageError("--link and --maxit need --family")
    if fix_vcov and not clusters:
        raise click.UsageError("--fix-vcov needs --cluster")
    cluster_expressions = (cluster.strip().lstrip("~") for cluster in clusters)
    columns = find_required_columns(formula, weights, subset, *cluster_expressions)
    table = _load_table_during_imports(data, read_options, columns)
    contrasts = parse_contrast_options(contrast_options)
    if family is None:
        model = lm(formula, table, weights, subset=subset, contrasts=contrasts)
    else:
        model = glm(
            formula,
            table,
            family,
            link,
            weights=weights,
            subset=subset,
            contrasts=contrasts,
            maxit=DEFAULT_MAX_ITERATIONS if maxit is None else maxit,
        )

    vcov: str | pd.DataFrame = vcov_kind or "classical"
    if clusters or lag is not None:
        kind = vcov_kind or ("cluster" if clusters else "NeweyWest")
        vcov = model.vcov(kind, cluster=clusters or None, lag=lag, fix=fix_vcov)
    printouts = [str(model.summary(vcov))]
    if anova_type is not None:
        printouts.append(f"{model.anova(type=anova_type, vcov=vcov)}\n")
    if mean_factors:
        means = model.means(list(mean_factors), list(by_factors) or None, vcov=vcov)
        printouts += [f"{means}\n", str(means.pairs(adjust))]
    print(*printouts, sep="\n")


def _load_table_during_imports(
    source: str, read_options: tuple[str, ...], columns: list[str] | None
) -> pd.DataFrame:
    """Read the table in a thread while this one imports SciPy."""
    defer_numpy_submodules()
    import_module("olslab.data.sources")  # first, so that two threads do not both import pandas
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(load_table_argument, source, read_options, columns)
        import_module("olslab.api.fit")
    return future.result()
