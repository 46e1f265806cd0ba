"""Model files, their cards, and the scoring of audio with them."""
