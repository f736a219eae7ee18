"""Phone, word and sentence scores, prosody and advice."""
