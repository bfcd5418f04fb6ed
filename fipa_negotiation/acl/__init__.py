"""Messages, and the one gate that admits them."""
