"""Python imports this on start-up. It installs the stand-in once torch has been imported.

Importing torch here would cost seconds in processes that never use it.
"""

import os
import sys
from importlib.machinery import PathFinder


class AfterTorch:
    def find_spec(self, name, path, target=None):
        if name != "torch":
            return None
        spec = PathFinder.find_spec(name)
        import_torch = spec.loader.exec_module

        def import_and_install(module):
            import_torch(module)
            from suites import standin

            standin.install(int(os.environ["STANDIN_GPUS"]))

        spec.loader.exec_module = import_and_install
        return spec


if os.environ.get("STANDIN_GPUS"):
    sys.meta_path.insert(0, AfterTorch())
