"""Rich renderables that the command line and the shell share."""
