"""Running many households on PostgreSQL and Temporal."""
