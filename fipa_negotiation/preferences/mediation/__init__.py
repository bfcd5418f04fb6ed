"""The built-in mediator."""
