"""Training of everything that stands on alignments: landmarks, detectors and scores."""
