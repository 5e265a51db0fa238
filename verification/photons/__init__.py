"""Claims of the paper on the accuracy of photon-by-photon fits."""
