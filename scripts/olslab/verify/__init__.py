"""Check the numbers in an R document, without R."""

lazy from olslab.verify import compare as compare
