"""Finding the frames that sound like examples, from stored codes alone."""
