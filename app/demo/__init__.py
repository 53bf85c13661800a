"""`sitgraph demo`, and the graph that it ships."""
