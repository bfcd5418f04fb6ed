# yaml-language-server: $schema=../schemas/scenario.json
name: freight
description: No one carrier can take 120 pallets, so the two best share them.
protocol: contract-net
ontology: ../ontologies/freight.yaml
deadline: {seconds: 20}
request: {lane: Rotterdam-Milan, quantity: 120, pickup: 2027-03-01}
parties:
  - name: shipper
    role: buyer
    reserve: 150
    budget: {amount: 20000, period: month}
    preferences:
      reservation: 0.2
      terms:
        price: {weight: 0.55, best: 80, worst: 150}
        transit_days: {weight: 0.35, best: 2, worst: 10}
        insured: {weight: 0.1, best: true}
  - {name: rail, role: seller, quote: {price: 92, quantity: 80, transit_days: 5, insured: true}}
  - {name: road, role: seller, quote: {price: 118, quantity: 100, transit_days: 2}}
  - {name: barge, role: seller, quote: {price: 84, quantity: 500, transit_days: 10}}
  - {name: air, role: seller}   # It has no quote, and refuses.
