"""Whole corpora into output folders."""
