"""Small convolutional networks in NumPy, so that neither training nor scoring needs torch."""
