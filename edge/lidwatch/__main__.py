from lidwatch.cli.main import main

main()
