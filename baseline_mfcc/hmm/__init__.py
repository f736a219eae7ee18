"""Features, graphs, training, alignment and decoding."""
