# yaml-language-server: $schema=../schemas/ontology.json
name: supply-agreement
version: 1
description: A year's supply of one part, from the maker through a carrier to the buyer.
value: unit_price * quantity
terms:
  unit_price: {type: money, currency: EUR, min: 18, max: 30, step: 0.05}
  quantity: {type: integer, min: 10000, max: 60000, step: 1000}
  deliveries: {type: choice, values: [daily, twice-weekly, weekly, monthly]}
  lead_days: {type: integer, min: 3, max: 30}
  freight_rate: {type: number, min: 2, max: 8, step: 0.25, unit: percent, description: The carrier's share of the price.}
  stock_held_by: {type: choice, values: [supplier, carrier, manufacturer]}
