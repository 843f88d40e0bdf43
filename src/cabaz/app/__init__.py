"""What a person can do, written once for every surface."""
