"""Errors, files, output folders, progress and tables."""
