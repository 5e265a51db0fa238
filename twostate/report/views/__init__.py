"""One module per kind of result, with `summary(result)` and, for a report, `page(result)`."""
