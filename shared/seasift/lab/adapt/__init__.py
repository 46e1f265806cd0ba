"""A new head for a model, fitted on a site's reviews without torch."""
