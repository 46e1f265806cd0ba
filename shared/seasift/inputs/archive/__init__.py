"""Archives of recordings in folders and buckets: listing them, dating their files, fetching them."""
