"""The published methods, trained on a user's own labels."""
