"""Registering, changing, moving and removing deployments."""
