format: 1
jid: buyer@acme.example
password_env: XMPP_PASSWORD
key: agent.key
token: agent.token
encryption: box.key
trust: ../trust.json
store: journal.db
revocations: [revocations.jws]
participants: [ledger]
approver: {key: approver.key, store: budget.db}
ontology: ../ontology.yaml
deadline: {rounds: 2}
role: buyer
strategy: linear
preferences:
  terms:
    price: {best: 40000, worst: 70000}
