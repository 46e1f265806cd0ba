"""Tables that users hand us, as CSV or as Excel workbooks."""
