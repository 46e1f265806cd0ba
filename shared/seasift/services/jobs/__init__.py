"""The code that claims, does and commits the ledger's work."""
