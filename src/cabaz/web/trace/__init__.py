"""The trace viewer. It reads only the journal, so it needs no graph's code."""
