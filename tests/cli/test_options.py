import pytest

from olslab.cli.options import parse_contrast_options
from olslab.errors import ConfigError


def test_named_contrasts_of_one_factor_accumulate():
    contrasts = parse_contrast_options(["g=a:-2,1,1", "h=contr.sum", "g=b:0,-1,1"])
    assert contrasts == {"g": {"a": [-2, 1, 1], "b": [0, -1, 1]}, "h": "contr.sum"}


@pytest.mark.parametrize(
    "options",
    [["contr.sum"], ["g=a:1,x"], ["g=contr.sum", "g=a:1,-1"], ["g=a:1,-1", "g=contr.sum"]],
)
def test_malformed_or_conflicting_contrasts_are_rejected(options):
    with pytest.raises(ConfigError, match=f"--contrasts {options[-1]}"):
        parse_contrast_options(options)
