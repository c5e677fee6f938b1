"""Practice tasks, and the notes that are drawn from them."""
