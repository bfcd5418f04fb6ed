# yaml-language-server: $schema=../schemas/scenario.json
name: sprint-planning
description: Product, engineering and support fill a sprint by taking turns, with no mediator.
protocol: stacked-offers
ontology: ../ontologies/sprint.yaml
deadline: {rounds: 15, seconds: 120}
parties:
  - name: product
    strategy: linear
    preferences:
      reservation: 0.4
      terms:
        feature_points: {weight: 0.6, best: 45, worst: 10}
        debt_days: {weight: 0.1, best: 0, worst: 10}
        bug_fixes: {weight: 0.1, best: 4, worst: 20}
        release: {weight: 0.2, scores: {continuous: 1, end-of-sprint: 0.7, after-hardening: 0}}
  - name: engineering
    strategy: linear
    preferences:
      reservation: 0.4
      terms:
        feature_points: {weight: 0.35, points: [[10, 0.7], [24, 1], [40, 0]]}
        debt_days: {weight: 0.45, best: 8, worst: 0}
        bug_fixes: {weight: 0.2, best: 5, worst: 20}
    authority:
      feature_points: {max: 38, public: true}  # The team's velocity.
      debt_days: any
      bug_fixes: any
      release: any
  - name: support
    strategy: conceder
    preferences:
      reservation: 0.4
      terms:
        bug_fixes: {weight: 0.7, best: 16, worst: 0}
        release: {weight: 0.3, scores: {after-hardening: 1, end-of-sprint: 0.7, continuous: 0}}
