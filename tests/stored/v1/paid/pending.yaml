format: 1
agent: ../acme/agent.yaml
wallet: ../acme/agent.key
record: pending.db
