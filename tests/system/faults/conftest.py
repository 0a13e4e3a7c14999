import sys
from pathlib import Path

# The benchmarks are not installed with the kit.
sys.path.append(str(Path(__file__).parents[3]))
