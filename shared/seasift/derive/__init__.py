"""From facts, settings and reviews to true times, effort and detections."""
