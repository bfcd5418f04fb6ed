# yaml-language-server: $schema=../schemas/scenario.json
name: supply-chain
description: A manufacturer, its supplier and their carrier agree on a year's supply, each within sealed bounds.
protocol: stacked-offers
mediator: true
ontology: ../ontologies/supply-agreement.yaml
request: {quantity: 40000}
deadline: {rounds: 25, seconds: 120}
parties:
  - name: manufacturer
    strategy: boulware
    preferences:
      reservation: 0.4
      terms:
        unit_price: {weight: 0.4, best: 19, worst: 28}
        deliveries: {weight: 0.2, scores: {daily: 1, twice-weekly: 0.85, weekly: 0.5, monthly: 0}}
        lead_days: {weight: 0.2, best: 5, worst: 30}
        stock_held_by: {weight: 0.2, scores: {supplier: 1, carrier: 0.9, manufacturer: 0}}
    authority:
      unit_price: {max: 25.50}
      lead_days: {max: 21, public: true}
      deliveries: any
      freight_rate: any
      stock_held_by: any
  - name: supplier
    strategy: linear
    preferences:
      reservation: 0.4
      terms:
        unit_price: {weight: 0.45, best: 28, worst: 19}
        lead_days: {weight: 0.15, best: 21, worst: 3}
        freight_rate: {weight: 0.2, best: 2, worst: 8}
        stock_held_by: {weight: 0.2, scores: {manufacturer: 1, carrier: 0.8, supplier: 0}}
    authority:
      unit_price: {min: 21}
      quantity: {max: 50000}
      deliveries: any
      lead_days: any
      freight_rate: any
      stock_held_by: any
  - name: carrier
    strategy: linear
    preferences:
      reservation: 0.4
      terms:
        freight_rate: {weight: 0.55, best: 8, worst: 2}
        deliveries: {weight: 0.3, scores: {weekly: 1, twice-weekly: 0.7, monthly: 0.5, daily: 0}}
        stock_held_by: {weight: 0.15, scores: {supplier: 1, manufacturer: 1, carrier: 0.3}}
