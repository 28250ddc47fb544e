from team.cli.main import main

main()
