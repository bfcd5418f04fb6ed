# yaml-language-server: $schema=../schemas/ontology.json
name: procurement
version: 1
description: Buying goods by the unit.
value: price * quantity
terms:
  price: {type: money, currency: EUR, min: 1, max: 1000, step: 0.01, description: For one unit.}
  quantity: {type: integer, min: 1, max: 100000}
  item: {type: text, description: A part number.}
  delivery_window: {type: integer, unit: days, min: 1, max: 120, default: 30, description: From the deal to delivery.}
  payment_schedule: {type: choice, values: [upfront, milestones, net-30, net-60], default: net-30}
  liability_cap: {type: number, unit: times the deal's value, min: 0.5, max: 5, step: 0.25, default: 1}
  termination_rights: {type: choice, values: [for-cause, 90-days-notice, 30-days-notice], default: for-cause}
