# yaml-language-server: $schema=../schemas/scenario.json
name: bearings
description: A sealed-bid RFQ. The lowest bidder wins, and is paid the second-lowest bid.
protocol: vickrey
ontology: ../ontologies/procurement.yaml
deadline: {seconds: 20}
request: {item: BRG-6204, quantity: 2000, delivery_window: 21}
parties:
  - {name: plant, role: buyer, reserve: 6.50, budget: {amount: 15000, period: quarter}}
  - {name: north, role: seller, cost: 5.40}
  - {name: south, role: seller, cost: 4.85}
  - {name: west, role: seller, cost: 7.10}   # Above the reserve, so it cannot win.
