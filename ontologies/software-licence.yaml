# yaml-language-server: $schema=../schemas/ontology.json
name: software-licence
version: 1
description: A subscription for a whole organisation.
value: price * years
terms:
  price: {type: money, currency: USD, min: 30000, max: 80000, step: 100, description: For one year.}
  years: {type: integer, min: 1, max: 5}
  support: {type: choice, values: [standard, premium], default: standard}
  auto_renew: {type: boolean, default: false}
