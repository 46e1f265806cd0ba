"""Requests, queries and views, as plain pydantic. They import without numpy or SQLAlchemy."""
