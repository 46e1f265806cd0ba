"""Front ends: what turns a frame of audio into the arrays that a network reads."""
