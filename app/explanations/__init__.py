"""Why a node has its prediction."""
