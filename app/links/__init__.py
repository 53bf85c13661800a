"""Link prediction: labels on pairs, scores, and missing links."""
