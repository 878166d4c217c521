"""What every estimator shares. Some modules are exported from nbs/base, and say so."""
