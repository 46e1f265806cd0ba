"""The Python client: one set of methods, over a database or over HTTP."""
