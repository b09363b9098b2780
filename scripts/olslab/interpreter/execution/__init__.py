"""The machinery of running a script: scopes, calls, limits, side effects and perturbation."""
