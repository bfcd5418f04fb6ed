"""The deterministic fault simulator: real agents, in virtual time, on a network and disks that misbehave."""
