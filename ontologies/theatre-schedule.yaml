# yaml-language-server: $schema=../schemas/ontology.json
name: theatre-schedule
version: 1
description: A quarter's weekly plan for a hospital's operating theatres.
terms:
  elective_sessions: {type: integer, min: 20, max: 40, description: Half-day sessions a week.}
  emergency_theatres: {type: integer, min: 1, max: 3, description: Kept free by day.}
  shift_hours: {type: integer, min: 8, max: 12, step: 2}
  weekend_lists: {type: choice, values: [none, alternate, every]}
  agency_spend: {type: money, currency: GBP, min: 0, max: 30000, step: 1000, description: On agency staff each week.}
