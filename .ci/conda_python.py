"""`conda_python.py DIR SPEC` installs the newest Python on conda-forge that matches SPEC, such as "python 3.11.*"."""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, spec: str) -> None:
    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


asyncio.run(install(*sys.argv[1:]))
os._exit(0)  # skip interpreter shutdown, which races with the installer's native threads
