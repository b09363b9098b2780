"""R's formula language. A formula is parsed and interpreted, never executed as Python code."""
