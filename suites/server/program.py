"""`program.py PORT FILE FOLDER`: the reference server as a program, with a child of its own.

It writes both process ids and its folder to FILE, and crashes on seed 13.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from suites.server.reference import Reference
from suites.server.serving import serve


def answer(call):
    if (call.body or {}).get("seed") == 13:
        print("out of luck", flush=True)
        os._exit(1)
    return Reference()(call)


if __name__ == "__main__":
    port, file, folder = sys.argv[1:]
    child = subprocess.Popen(["sleep", "600"])
    Path(file).write_text(json.dumps({"pids": [os.getpid(), child.pid], "folder": folder}))
    with serve(answer, int(port)):
        threading.Event().wait()
