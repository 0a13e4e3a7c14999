"""Mini-programs for scripted models."""

MAZE_PROGRAM = """\
for turn in range(60):
    seen = echo.observe()
    if seen["state"] == "WIN":
        break
    if seen["terminal"]:
        echo.act(0)
    targets = echo.targets()
    route = echo.plan(targets[0])["actions"] if echo.agency()["found"] and targets else []
    echo.sequence(route or [1 + turn % 4])
"""
