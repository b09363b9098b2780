"""Match R's output with an expected printout, token by token."""
