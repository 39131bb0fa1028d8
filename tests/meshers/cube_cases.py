"""cube_cases.py GENERATOR checks that the header beside the generator is what it prints."""

import subprocess
import sys
from pathlib import Path

generator = Path(sys.argv[1])
printed = subprocess.check_output([sys.executable, generator], text=True)
if printed != generator.with_suffix(".h").read_text(encoding="utf-8"):
    sys.exit(f"Write {generator.with_suffix('.h')} again with {generator.name}")
