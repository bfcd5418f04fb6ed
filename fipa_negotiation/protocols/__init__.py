"""State machines. Nothing here reads a clock, draws a random number or does I/O."""
