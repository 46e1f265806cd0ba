"""From detections to presence: bins, rates, patterns and encounters, each against its effort."""
