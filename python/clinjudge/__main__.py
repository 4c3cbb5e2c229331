"""`python -m clinjudge` is the command line, for an environment that is not on PATH."""

import os
import subprocess
import sys

from ._program import binary

if __name__ == "__main__":
    command = [str(binary()), *sys.argv[1:]]
    if sys.platform == "win32":
        # There `execv` returns to the shell while the program is still running.
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
