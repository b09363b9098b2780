import subprocess
import sys

CODE = """
import sys
from olslab.cli.commands import app
app(["fit", "cars", "dist ~ speed"], standalone_mode=False)
print(*sorted(sys.modules))
import numpy.testing
numpy.testing.assert_equal(1, 1)
"""


def test_fit_loads_no_library_that_it_does_not_use():
    output = subprocess.check_output([sys.executable, "-c", CODE], text=True)
    assert "3.9324" in output
    unused_modules = {"pytest", "unittest", "numpy.f2py.f2py2e", "scipy.stats", "matplotlib"}
    assert not unused_modules & set(output.splitlines()[-1].split())
