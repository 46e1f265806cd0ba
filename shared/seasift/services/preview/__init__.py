"""What a job would find and cost, before it is started."""
