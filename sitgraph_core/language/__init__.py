"""The frozen language model, its prompts, and two ways of reading them."""
