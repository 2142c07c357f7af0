"""The trained networks, their model card, and the code that trains them."""
