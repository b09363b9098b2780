"""Models of groups, computed from each group's means and sums."""

import numpy as np

from olslab.manual.least_squares import ManualColumns, ManualSums


def compute_group_sums(
    group_codes: np.ndarray, y: np.ndarray, x: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Return each group's size, means, and centred sums of squares and products."""
    n = np.bincount(group_codes)

    def centre_within_groups(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = np.bincount(group_codes, values) / n
        means += (
            np.bincount(group_codes, values - means[group_codes]) / n
        )  # corrects the rounding error of the first pass
        return means, values - means[group_codes]

    mean_y, y_diff = centre_within_groups(y)
    sums = {"n": n, "mean_y": mean_y, "syy": np.bincount(group_codes, y_diff**2)}
    if x is None:
        return sums
    mean_x, x_diff = centre_within_groups(x)
    sxx, sxy = np.bincount(group_codes, x_diff**2), np.bincount(group_codes, x_diff * y_diff)
    return sums | {"mean_x": mean_x, "sxx": sxx, "sxy": sxy}


def fit_group_means(sums: dict[str, np.ndarray]) -> tuple[ManualSums, ManualColumns]:
    """Predict each group by its mean. Return the totals, and further columns per group."""
    grand_mean = sums["n"] @ sums["mean_y"] / sums["n"].sum()
    between = sums["n"] * (sums["mean_y"] - grand_mean) ** 2
    totals = {"grand_mean": grand_mean, "between": between.sum(), "sse": sums["syy"].sum()}
    group_count, n = len(between), sums["n"].sum()
    totals["ms_between"] = totals["between"] / (group_count - 1)
    totals["ms_within"] = totals["sse"] / (n - group_count or np.nan)
    if group_count == 2:
        totals["difference"] = sums["mean_y"][1] - sums["mean_y"][0]
        totals["std_error"] = np.sqrt(totals["ms_within"] * (1 / sums["n"]).sum())
        totals["t"] = totals["difference"] / (totals["std_error"] or np.nan)
    return totals, {"between": between}


def fit_parallel_lines(sums: dict[str, np.ndarray]) -> tuple[ManualSums, ManualColumns]:
    """Fit one common slope; each group's line passes through its own means."""
    sxx, sxy, syy = (sums[name].sum() for name in ("sxx", "sxy", "syy"))
    slope, mean_x = sxy / sxx, sums["n"] @ sums["mean_x"] / sums["n"].sum()
    totals = {"sxx": sxx, "sxy": sxy, "syy": syy, "slope": slope, "mean_x": mean_x}
    adjusted = sums["mean_y"] - slope * (sums["mean_x"] - mean_x)
    columns = {"slope": np.full(len(adjusted), slope), "adjusted": adjusted}
    return totals | {"sse": syy - slope * sxy}, columns


def fit_separate_lines(sums: dict[str, np.ndarray]) -> tuple[ManualSums, ManualColumns]:
    """Fit a separate line to each group."""
    slopes = sums["sxy"] / sums["sxx"]
    residual_sums = sums["syy"] - slopes * sums["sxy"]
    return {"sse": residual_sums.sum()}, {"slope": slopes, "sse": residual_sums}
