# yaml-language-server: $schema=../schemas/scenario.json
name: procurement
description: A factory buys 500 pumps, and bargains over five terms within a sealed ceiling and a budget.
protocol: alternating-offers
ontology: ../ontologies/procurement.yaml
deadline: {rounds: 8, seconds: 60}
request: {item: PUMP-220, quantity: 500}
# context: urgent   # Uncomment it, and the factory pays more for an earlier delivery.
parties:
  - name: factory
    role: buyer
    strategy: linear
    preferences:
      reservation: 0.4
      terms:
        price: {weight: 50, best: 80, worst: 130}
        delivery_window: {weight: 10, best: 10, worst: 60}
        payment_schedule: {weight: 5, scores: {upfront: 0, milestones: 0.4, net-30: 0.7, net-60: 1}}
        liability_cap: {weight: 20, points: [[0.5, 0], [2, 0.9], [3, 1]]}
        termination_rights: {weight: 15, scores: {for-cause: 0, 90-days-notice: 0.8, 30-days-notice: 1}}
      contexts:
        urgent: {weights: {delivery_window: 80, price: 30}}
    authority:
      price: {max: 118}
      delivery_window: {max: 45, public: true}
      payment_schedule: [milestones, net-30, net-60]
      liability_cap: any
      termination_rights: any
    budget: {amount: 75000, period: quarter}
    participants: [ledger]
  - name: supplier
    role: seller
    strategy: linear
    preferences:
      reservation: 0.4
      terms:
        price: {weight: 45, best: 130, worst: 80}
        delivery_window: {weight: 20, best: 45, worst: 10}
        payment_schedule: {weight: 20, scores: {upfront: 1, milestones: 0.9, net-30: 0.4, net-60: 0}}
        liability_cap: {weight: 8, best: 0.5, worst: 3}
        termination_rights: {weight: 7, scores: {for-cause: 1, 90-days-notice: 0.7, 30-days-notice: 0}}
    authority:
      price: {min: 88}
      quantity: any
      item: any
      delivery_window: {min: 14}
      payment_schedule: any
      liability_cap: {max: 3}
      termination_rights: any
    participants:
      - {use: ledger, params: {credit_limit: 100000, item: item, stock: {PUMP-220: 800}}}
