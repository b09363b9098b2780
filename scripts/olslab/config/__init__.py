"""Loading, validation and fingerprints of the config."""
