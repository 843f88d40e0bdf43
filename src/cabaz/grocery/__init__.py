"""The pure domain: values in, values out. No files, no clock, no network."""
