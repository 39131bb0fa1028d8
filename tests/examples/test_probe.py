"""probe reports one update, one upload and one upload skipped. Usage: test_probe.py PROBE"""

import os
import shlex
import subprocess
import sys

EXPECTED = (
    '{"input":{"vertices":4,"indices":6},'
    '"committed":{"vertexVersion":1,"uploadedVersion":0,'
    '"bounds":{"min":[-2,1,-1],"max":[2,3,1]}},'
    '"uploads":[{"uploaded":true,"version":1},{"uploaded":false,"version":1}],'
    '"events":[{"type":"gpu-upload","floats":12}]}'
)

# In a cross build, Meson names the emulator in this variable.
wrapper = shlex.split(os.environ.get("MESON_EXE_WRAPPER", ""))
printed = subprocess.check_output([*wrapper, os.path.abspath(sys.argv[1])], text=True).strip()
if printed != EXPECTED:
    sys.exit(f"expected: {EXPECTED}\nprinted:  {printed}")
