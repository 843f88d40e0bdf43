from cabaz.cli.main import main

main()
