"""What every answer shares: its sites, jobs and period, its paging, and its notes."""
