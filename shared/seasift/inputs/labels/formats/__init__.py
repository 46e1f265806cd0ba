"""A reader for each kind of label file. Each gives marks, in the user's own words."""
