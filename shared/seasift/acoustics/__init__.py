"""Arrays in, arrays out: decoding, front ends, models, levels, probes, and the pass that feeds them."""
