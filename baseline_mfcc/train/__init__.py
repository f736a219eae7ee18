"""Data and lang directories, and the training of Gaussian models."""
