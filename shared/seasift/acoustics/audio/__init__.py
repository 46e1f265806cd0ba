"""Audio files: their headers and their samples."""
