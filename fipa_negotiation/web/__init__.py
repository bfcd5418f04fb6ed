"""Long-running services: the standalone agent, its HTTP API, and what they share with the approver."""
