#!python
"""The `gpsr` command of a manylinux wheel, whose program lies in the package, within reach of the bundled libraries.

auditwheel's own launcher looks only in the interpreter's site-packages, and so fails after `pip install --user`.
"""

import os
import sys
from importlib.util import find_spec

package = find_spec("gpsr")  # Importing it would load scikit-learn.
if package is None or package.origin is None:
    sys.exit(f"gpsr: {sys.executable} does not find the package gpsr. Install the wheel again with that Python.")
os.execv(os.path.join(os.path.dirname(package.origin), "bin", "gpsr"), sys.argv)
