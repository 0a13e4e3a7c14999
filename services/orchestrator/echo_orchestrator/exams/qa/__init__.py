"""Exam A and its relatives: questions with short, chosen or numeric answers."""
