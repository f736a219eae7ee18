"""Find Kaldi, run its programs and read its files."""
