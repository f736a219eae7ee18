"""`study verdicts`: how often natives are marked wrong, and how many planted errors are found."""
