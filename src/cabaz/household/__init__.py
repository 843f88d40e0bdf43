"""What a household keeps between runs, and the files that it imports and exports."""
