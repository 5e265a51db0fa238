"""The hidden Markov model of traces: its fit, its states and its surrogates."""
