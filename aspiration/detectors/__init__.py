"""Aspiration detectors. Each gives a log-likelihood ratio for aspirated over unaspirated."""
