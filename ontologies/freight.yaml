# yaml-language-server: $schema=../schemas/ontology.json
name: freight
version: 1
description: Moving pallets along one lane.
value: price * quantity
terms:
  price: {type: money, currency: EUR, min: 20, max: 400, step: 0.01, description: For one pallet.}
  quantity: {type: integer, unit: pallets, min: 1, max: 2000}
  lane: {type: text}
  pickup: {type: date, min: 2027-01-01, max: 2036-12-31}
  transit_days: {type: integer, unit: days, min: 1, max: 30}
  insured: {type: boolean, default: false}
