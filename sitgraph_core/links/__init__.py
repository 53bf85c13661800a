"""Link prediction: pairs of nodes as subjects."""
