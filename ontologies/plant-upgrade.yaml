# yaml-language-server: $schema=../schemas/ontology.json
name: plant-upgrade
version: 1
description: The replacement of a production line.
terms:
  budget: {type: money, currency: EUR, min: 800000, max: 1400000, step: 25000}
  weeks: {type: integer, min: 16, max: 40, description: From the order to the handover.}
  contractor: {type: choice, values: [incumbent, low-bidder, specialist, in-house]}
  testing: {type: choice, values: [sampled, factory, factory-and-site]}
  cutover: {type: choice, values: [weekend, phased, parallel]}
