"""The service: HTTP routes, tables and the command line. It never loads torch."""
