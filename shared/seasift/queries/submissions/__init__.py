"""What a submission to an archive says: each deployment's recorder, and its result in each bin."""
