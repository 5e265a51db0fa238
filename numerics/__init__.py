"""Data types, simulators and fits. No SymPy, and no formula that is under test."""
