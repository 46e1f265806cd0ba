"""What users hand us: folders and buckets, spreadsheets, and labels."""
