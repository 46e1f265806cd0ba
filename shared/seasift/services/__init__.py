"""What changes things: registering, scanning, analysing, reviewing and adapting."""
