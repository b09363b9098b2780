import pytest

from olslab.lessons.plurals import get_plural


@pytest.mark.parametrize(
    ("singular", "expected"),
    [("woman", "women"), ("guinea pig", "guinea pigs"), ("cactus", "cactus cases")],
)
def test_a_plural_is_listed_or_not_inflected(singular, expected):
    assert get_plural(singular) == expected
