"""What past runs and calls show: which are related to a goal, and how they ended."""
