"""What is remembered between runs, and the files that a household brings."""
