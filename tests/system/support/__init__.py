"""Helpers for the system tests. Those that the commands in scripts/ also use are in scripts/common."""

import pytest

pytest.register_assert_rewrite("support.godot", "support.guide")


def figure(name, value):
    """Prints a measurement for the summary at the end of the run, and returns it so that a test can bound it."""
    print(f"{name}: {value:.6g}")
    return value
