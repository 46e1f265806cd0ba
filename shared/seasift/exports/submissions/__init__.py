"""Results in the forms that national archives take: NOAA's PARS, and Darwin Core for OBIS."""
