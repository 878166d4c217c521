"""Hand the metadata in settings.ini to setuptools."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup

EXTRAS = ("dev", "dask", "onnx", "text", "bench")

parser = ConfigParser(interpolation=None)
parser.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")
settings = {key: value.split() for key, value in parser["DEFAULT"].items()}

setup(
    keywords=settings["keywords"],
    install_requires=settings["requirements"],
    extras_require={extra: settings[f"{extra}_requirements"] for extra in EXTRAS},
)
