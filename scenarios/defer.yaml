# yaml-language-server: $schema=../schemas/scenario.json
name: defer
description: The vendor insists on automatic renewal, which the buyer's agent has no authority to grant.
protocol: alternating-offers
ontology: ../ontologies/software-licence.yaml
deadline: {rounds: 12}
parties:
  - name: acme
    role: buyer
    preferences:
      terms:
        price: {best: 42000, worst: 68000}
    authority: {price: {max: 62000}, years: any}   # The other terms must stay at their defaults.
  - name: vendor
    role: seller
    preferences:
      terms:
        price: {best: 72000, worst: 40000}
    authority: {price: {min: 46000}, years: any, auto_renew: [true]}
