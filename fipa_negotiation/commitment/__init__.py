"""What stands between an accepted offer and a binding deal."""
