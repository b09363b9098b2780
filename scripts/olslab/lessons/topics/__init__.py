"""The by-hand working and cross-check of the topics that go beyond fitting one model."""
