"""Which kind of model an analysis configures, and the keys that suit it."""

from collections.abc import Mapping

from olslab.config.schema import ConfigViolation

# Why each of these keys has no meaning for a generalized linear model.
LINEAR_ONLY_KEYS = {
    "null_value": "it is the value against which a linear model's mean is tested",
    "sample_size": "it plans a study from PRE, a share of a sum of squares",
    "row_order": "it turns on the Durbin–Watson test, which assumes least-squares residuals",
    "extra_plots": "its plots and cutoffs assume least-squares residuals",
    "tol": "it is an argument of lm(), which glm() does not have",
}


def is_generalized(entry: Mapping[str, object]) -> bool:
    """Return whether `entry` needs glm(). A gaussian family with the identity link does not."""
    is_gaussian = entry.get("family") in (None, "gaussian")
    return not (is_gaussian and entry.get("link") in (None, "identity"))


def find_family_violation(entry: Mapping[str, object]) -> ConfigViolation | None:
    """Check an entry, before its defaults are filled in, for keys that its family rules out."""
    if "link" in entry and "family" not in entry:
        return ConfigViolation(["link"], "`link` needs a `family`, such as `family: binomial`.")
    key = next((key for key in LINEAR_ONLY_KEYS if entry.get(key, False) is not False), None)
    if key and is_generalized(entry):
        return ConfigViolation(
            [key],
            f"`{key}` does not apply to a generalized linear model (family: {entry['family']}): "
            f"{LINEAR_ONLY_KEYS[key]}. Remove the key.",
        )
    return None
