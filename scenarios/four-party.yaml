# yaml-language-server: $schema=../schemas/scenario.json
name: four-party
description: Cost, quality, schedule and risk plan a plant upgrade. Without the mediator they deadlock.
protocol: stacked-offers
mediator: {stalled_rounds: 3}
ontology: ../ontologies/plant-upgrade.yaml
deadline: {rounds: 24, seconds: 120}
parties:
  - name: cost
    strategy: linear
    preferences:
      reservation: 0.55
      terms:
        budget: {weight: 0.5, best: 800000, worst: 1400000}
        contractor: {weight: 0.3, scores: {low-bidder: 1, incumbent: 0.8, in-house: 0.4, specialist: 0}}
        cutover: {weight: 0.2, scores: {weekend: 1, phased: 0.8, parallel: 0}}
  - name: quality
    strategy: linear
    preferences:
      reservation: 0.55
      terms:
        budget: {weight: 0.25, best: 1400000, worst: 800000}
        contractor: {weight: 0.35, scores: {specialist: 1, incumbent: 0.8, in-house: 0.3, low-bidder: 0}}
        testing: {weight: 0.4, scores: {factory-and-site: 1, factory: 0.8, sampled: 0}}
  - name: schedule
    strategy: boulware
    preferences:
      reservation: 0.55
      terms:
        weeks: {weight: 0.45, best: 16, worst: 40}
        testing: {weight: 0.3, scores: {sampled: 1, factory: 0.8, factory-and-site: 0}}
        cutover: {weight: 0.25, scores: {weekend: 1, phased: 0.75, parallel: 0}}
  - name: risk
    strategy: boulware
    preferences:
      reservation: 0.6
      terms:
        weeks: {weight: 0.3, best: 36, worst: 16}
        contractor: {weight: 0.3, scores: {in-house: 1, incumbent: 0.85, specialist: 0.4, low-bidder: 0}}
        cutover: {weight: 0.4, scores: {parallel: 1, phased: 0.8, weekend: 0}}
