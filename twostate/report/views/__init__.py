"""One module per kind of result, each with `summary(result)` and `page(result)`."""
