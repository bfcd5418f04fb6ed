authority: {price: {max: 62000}, years: {max: 3, public: true}}
