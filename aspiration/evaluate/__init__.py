"""Folds, metrics and statistics."""
