# yaml-language-server: $schema=../schemas/ontology.json
name: sprint
version: 1
description: What one team takes on for two weeks.
terms:
  feature_points: {type: integer, min: 10, max: 50}
  debt_days: {type: integer, min: 0, max: 10, description: Person-days for technical debt.}
  bug_fixes: {type: integer, min: 0, max: 20}
  release: {type: choice, values: [continuous, end-of-sprint, after-hardening]}
