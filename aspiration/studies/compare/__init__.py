"""`compare`: Patil and Rao's benchmark of aspiration detectors."""
