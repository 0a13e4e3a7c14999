"""MEMORIA-X: does a stored memory of consequences cut mistakes in unseen worlds?"""
