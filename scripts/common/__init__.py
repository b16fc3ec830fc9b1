"""Code that the commands in scripts/ and the tests in tests/system share. It needs only the standard library."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
