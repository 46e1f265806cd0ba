"""Every finished feature, timed through the command, the API, the Python client and the page."""
