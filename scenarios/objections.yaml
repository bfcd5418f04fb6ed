# yaml-language-server: $schema=../schemas/scenario.json
name: objections
description: A vendor answers objections to its price and support, and asks for a longer term in return.
protocol: alternating-offers
ontology: ../ontologies/software-licence.yaml
deadline: {rounds: 20, seconds: 60}
parties:
  - name: acme
    role: buyer
    strategy: linear
    preferences:
      reservation: 0.4
      terms:
        price: {weight: 0.6, best: 42000, worst: 68000}
        years: {weight: 0.1, best: 1, worst: 5}
        support: {weight: 0.3, scores: {premium: 1, standard: 0}}
  - name: vendor
    role: seller
    strategy: boulware
    preferences:
      reservation: 0.4
      terms:
        price: {weight: 0.5, best: 68000, worst: 40000}
        years: {weight: 0.4, best: 5, worst: 1}
        support: {weight: 0.1, scores: {standard: 1, premium: 0}}
    resolves:
      - {term: price, direction: lower, step: 2000, limit: 54000, in_return: years}
      - {term: support, values: premium}
