"""Pronunciation assessment for Hindi and Indian English, on Kaldi."""
