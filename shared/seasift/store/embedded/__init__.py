"""The private Postgres of a workspace."""
