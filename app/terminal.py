"""Where the long commands print their lines and progress bars."""

from rich.console import Console

# Names and paths are the user's, and are printed as they are.
terminal = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
