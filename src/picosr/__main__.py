from picosr.cli import main

main()
