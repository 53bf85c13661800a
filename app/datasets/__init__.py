"""`sitgraph datasets get`: the paper's benchmarks, as graph folders."""
