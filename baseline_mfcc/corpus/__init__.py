"""Audio, and one reader for each corpus layout."""
