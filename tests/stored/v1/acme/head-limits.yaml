format: 1
authority: {price: {max: 70000}, years: any}
budget: {id: software, amount: 100000}
