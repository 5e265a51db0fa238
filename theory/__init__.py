"""What the papers predict, derived by SymPy. No random numbers, no numba, no data."""
