"""Postgres: tables, connections, the ledger of work, packed facts and stored models."""
