from echo_orchestrator.cli import main

main()
