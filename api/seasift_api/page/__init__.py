"""The web page: whole views, the parts that they load, and the files that those need."""
