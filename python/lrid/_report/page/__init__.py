"""``--report``: one HTML page that needs no network.

The template writes what needs attention. The ranking and the classes go into the page as JSON, and
its script draws only those that are looked at, which keeps a large page small and quick.
"""
