"""Landmarks, acoustic-phonetic features and pitch: arrays in, numbers out."""
