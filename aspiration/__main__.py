from aspiration.cli.main import main

main()
