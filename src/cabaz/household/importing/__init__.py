"""Reads the files that a household brings, and writes its exports."""
