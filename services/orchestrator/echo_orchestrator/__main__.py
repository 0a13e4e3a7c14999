from echo_orchestrator.cli import main

if __name__ == "__main__":
    main()
