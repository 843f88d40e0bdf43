"""The review page: server-rendered, live on every device, and closed to anyone without its link."""
