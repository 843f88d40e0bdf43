"""Wiring and settings, and the services around the basket: doctor, alerts, assistant, cluster."""
