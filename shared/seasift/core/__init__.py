"""What every layer uses: errors, settings, units, spans of time, calendars and zones."""
