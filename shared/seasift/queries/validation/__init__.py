"""What the reviewed random sample shows of a model at a site. Every answer says so."""
