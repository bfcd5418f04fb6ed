format: 1
name: licence
terms:
  price: {type: money, currency: EUR, min: 10000, max: 90000, step: 1000}
  years: {type: integer, min: 1, max: 5, default: 1}
