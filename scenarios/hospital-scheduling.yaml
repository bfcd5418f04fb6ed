# yaml-language-server: $schema=../schemas/scenario.json
name: hospital-scheduling
description: Four departments vote on a mediator's drafts of the theatre schedule.
protocol: mediated
ontology: ../ontologies/theatre-schedule.yaml
deadline: {rounds: 25, seconds: 120}
parties:
  - name: surgery
    strategy: linear
    preferences:
      reservation: 0.4
      terms:
        elective_sessions: {weight: 0.6, best: 40, worst: 20}
        emergency_theatres: {weight: 0.2, best: 1, worst: 3}
        weekend_lists: {weight: 0.2, scores: {every: 1, alternate: 0.7, none: 0}}
  - name: emergency
    strategy: boulware
    preferences:
      reservation: 0.5
      terms:
        emergency_theatres: {weight: 0.7, points: [[1, 0], [2, 0.8], [3, 1]]}
        elective_sessions: {weight: 0.3, best: 24, worst: 40}  # They fill the beds that it needs.
  - name: nursing
    strategy: linear
    preferences:
      reservation: 0.45
      terms:
        shift_hours: {weight: 0.35, points: [[8, 1], [10, 0.7], [12, 0]]}
        weekend_lists: {weight: 0.3, scores: {none: 1, alternate: 0.6, every: 0}}
        agency_spend: {weight: 0.35, best: 24000, worst: 0}
    authority:
      shift_hours: {max: 10, public: true}  # By the collective agreement.
      elective_sessions: any
      emergency_theatres: any
      weekend_lists: any
      agency_spend: any
  - name: finance
    strategy: {use: patience, params: {patience: 0.9}}
    preferences:
      reservation: 0.4
      terms:
        agency_spend: {weight: 0.5, best: 0, worst: 30000}
        elective_sessions: {weight: 0.35, best: 40, worst: 20}
        shift_hours: {weight: 0.15, best: 12, worst: 8}
    authority:
      agency_spend: {max: 15000}
      elective_sessions: any
      emergency_theatres: any
      shift_hours: any
      weekend_lists: any
