"""The orchestrator: plans, ledger, budget, exams, reports and the command line."""
