format: 1
name: stored
protocol: vickrey
ontology: ontology.yaml
request: {years: 2}
parties:
  - {name: acme, role: buyer, reserve: 60000}
  - {name: vendor, role: seller, cost: 52000}
