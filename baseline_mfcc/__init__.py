"""The Kaldi side: corpora, lexicons and HMMs. Never imports `aspiration`."""
