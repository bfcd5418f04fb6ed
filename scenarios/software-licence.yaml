# yaml-language-server: $schema=../schemas/scenario.json
name: software-licence
description: A customer gives a longer term for a lower price and better support.
protocol: alternating-offers
ontology: ../ontologies/software-licence.yaml
deadline: {rounds: 12, seconds: 60}
parties:
  - name: acme
    role: buyer
    strategy: boulware
    preferences:
      reservation: 0.35
      terms:
        price: {weight: 0.6, best: 42000, worst: 68000}
        years: {weight: 0.1, best: 1, worst: 5}
        support: {weight: 0.25, scores: {premium: 1, standard: 0}}
        auto_renew: {weight: 0.05, best: false}
    authority:
      price: {max: 62000}
      years: {max: 4, public: true}
      support: any
      auto_renew: any
  - name: vendor
    role: seller
    strategy: {use: patience, params: {patience: 0.9}}
    preferences:
      reservation: 0.3
      terms:
        price: {weight: 0.35, best: 72000, worst: 40000}
        years: {weight: 0.45, best: 5, worst: 1}
        support: {weight: 0.05, scores: {standard: 1, premium: 0}}
        auto_renew: {weight: 0.15, best: true}
    authority:
      price: {min: 46000}
      years: any
      support: any
      auto_renew: any
