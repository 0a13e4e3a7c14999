"""The `ray` runtime: a free, CPU-heavy service as Ray Serve replicas, and the rest at home.

    home ── HTTP on loopback ──> driver ──> door ──> replicas
    (keys, ledger)               (no keys)  (head)   (a CPU each)

`home` is the only part that the command imports, and it imports no Ray.
"""
