"""Experiments that measure the product against labels: each gives tables, as the recipes' RESULTS hold them."""
