"""Finds the packages. pyproject.toml cannot, as templates/ installs under another name."""

from setuptools import find_namespace_packages, find_packages, setup

templates = [
    f"pcareport.{name}"
    for name in find_namespace_packages(include=["templates", "templates.*"], exclude=["*.__pycache__"])
]
setup(
    packages=find_packages(include=["pcareport", "pcareport.*"]) + templates,
    package_dir={"pcareport.templates": "templates"},
)
