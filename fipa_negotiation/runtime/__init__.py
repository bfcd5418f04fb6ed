"""Drives the protocol core against real clocks, disks and servers."""
