from fipa_negotiation.cli.main import main

main()
