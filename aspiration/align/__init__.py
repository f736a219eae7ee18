"""Where each phone was said: acoustic models, the aligner, goodness and variant decoding."""
