# yaml-language-server: $schema=../schemas/scenario.json
name: own-strategy
description: A plug-in strategy against a built-in one.
protocol: alternating-offers
ontology: ../ontologies/software-licence.yaml
deadline: {rounds: 15}
seed: 3
parties:
  - name: acme
    role: buyer
    strategy: {use: "../behaviours/reciprocal.py:Reciprocal", params: {generosity: 0.8}}
    preferences:
      reservation: 0.3
      terms:
        price: {weight: 0.8, best: 42000, worst: 68000}
        years: {weight: 0.2, best: 1, worst: 5}
  - name: vendor
    role: seller
    strategy: linear
    preferences:
      reservation: 0.3
      terms:
        price: {weight: 0.6, best: 72000, worst: 40000}
        years: {weight: 0.4, best: 5, worst: 1}
