"""`sitgraph reproduce`: the paper's experiments, on any graph folder."""
