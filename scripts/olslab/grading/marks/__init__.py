"""From the stored keys, log, overrides and config of a class to its current marks."""
