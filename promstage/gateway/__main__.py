from promstage.gateway.main import main

main()
