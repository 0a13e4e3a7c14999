"""SWE-bench: does an agent that must verify make fewer false claims of "fixed"?"""
