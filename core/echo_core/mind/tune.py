class P:
    pow = 1.0
    lay = 0.5
    amt = 1.0
    rec = 2.0
    less = 1.0
    close = 1.0
    tr = 4
    lam = 0.5
    rep = 2.0
    head = 2.0
    floor = 0.05
    known = 0.15
    new = 0.6
    w3 = 0.25
    q = 8.0
    ground = 0.3
    fore = 1
