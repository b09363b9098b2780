"""Analysis of deviance: likelihood-ratio and Wald tests of the terms of a GLM.

Each function has the default test of its R counterpart. The columns have broom's names.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from olslab.inference.anova import compare_nested_models, compute_term_tests
from olslab.inference.covariance import VcovArgument
from olslab.models.base import FittedModel
from olslab.models.families import compute_test_statistics
from olslab.models.glm import GeneralizedLinearModel
from olslab.validation import check_choice

type TestName = Literal["F", "Chisq", "LRT"]  # as in R, "LRT" is another name for "Chisq"

_DEVIANCE_COLUMN_NAMES = {"rss": "residual_deviance", "sum_sq": "deviance"}


def is_f_test(test: TestName | None, *, default: bool) -> bool:
    check_choice("test", test, (None, "F", "Chisq", "LRT"))
    return default if test is None else test == "F"


def compute_sequential_deviance(model: GeneralizedLinearModel, use_f: bool) -> pd.DataFrame:
    """Test each term after the terms before it, as R's anova(fit) does."""
    terms = model.frame.terms
    submodels = [model.fit_submodel(range(count + 2)) for count in range(len(terms.terms))]
    df_residual = np.array([model.df_null, *(model.observation_count - x.rank for x in submodels)])
    deviances = np.array([model.null_deviance, *(x.deviance for x in submodels)])
    table = pd.DataFrame(
        {
            "df": -np.diff(df_residual, prepend=np.nan),
            "deviance": np.maximum(-np.diff(deviances, prepend=np.nan), 0),
            "df_residual": df_residual,
            "residual_deviance": deviances,
        },
        ["NULL", *map(terms.format_term_label, terms.terms)],
    )
    return _add_tests(table, model, use_f)


def compare_deviances(models: Sequence[FittedModel], use_f: bool) -> pd.DataFrame:
    """Test each model against the previous one, as R's anova(small, large) does."""
    table = compare_nested_models(models).rename(columns=_DEVIANCE_COLUMN_NAMES)
    return _add_tests(table, min(models, key=lambda model: model.df_residual), use_f)


def _add_tests(table: pd.DataFrame, model: FittedModel, use_f: bool) -> pd.DataFrame:
    statistic, p_value = compute_test_statistics(
        table["deviance"].to_numpy(),
        table["df"].to_numpy(),
        model.dispersion,
        model.reference_df,
        use_f=use_f,
    )
    return table.assign(statistic=statistic, p_value=p_value)


def compute_likelihood_ratio_tests(
    model: GeneralizedLinearModel, anova_type: int, use_f: bool, use_sum_contrasts: bool = True
) -> pd.DataFrame:
    """Return car's type II or III tests. F takes the dispersion from the Pearson residuals."""
    table = compute_term_tests(model, anova_type, "classical", use_sum_contrasts).iloc[:-1]
    reductions, df = table["sum_sq"].to_numpy(), table["df"].to_numpy()
    pearson_residuals = model.compute_residuals("pearson")
    pearson_sum = float(pearson_residuals @ pearson_residuals)
    dispersion = pearson_sum / (model.df_residual or np.nan) if use_f else model.dispersion
    statistic, p_value = compute_test_statistics(
        reductions, df, dispersion, model.df_residual, use_f=use_f
    )
    if not use_f:
        return pd.DataFrame({"statistic": statistic, "df": df, "p_value": p_value}, table.index)
    table = table.assign(statistic=statistic, p_value=p_value)
    table.loc["Residuals"] = [pearson_sum, model.df_residual, np.nan, np.nan]
    return table


def compute_wald_term_tests(
    model: GeneralizedLinearModel,
    anova_type: int,
    vcov: VcovArgument,
    use_f: bool,
    use_sum_contrasts: bool = True,
) -> pd.DataFrame:
    """Return car's Wald test of each term under a robust `vcov`."""
    table = compute_term_tests(model, anova_type, vcov, use_sum_contrasts).iloc[:-1]
    df, wald_statistics = table["df"].to_numpy(), table["statistic"].to_numpy()
    if model.family.has_estimated_dispersion:
        wald_statistics = wald_statistics * df
    statistic, p_value = compute_test_statistics(
        wald_statistics, df, 1.0, model.df_residual, use_f=use_f
    )
    return table.assign(statistic=statistic, p_value=p_value)
