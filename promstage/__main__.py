from promstage.cli.main import main

main()
