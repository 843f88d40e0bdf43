"""Reading journals as a whole: statistics, schemas, and other programs' files."""
