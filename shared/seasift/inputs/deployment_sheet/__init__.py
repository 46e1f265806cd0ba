"""A spreadsheet with a row for each deployment."""
