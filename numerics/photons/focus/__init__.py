"""Molecules that diffuse through a focus: its light as a hidden state of the likelihood."""
