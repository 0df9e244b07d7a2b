from themetag.cli import main

main()
