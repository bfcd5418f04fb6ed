"""Rules by which a party answers objections."""
