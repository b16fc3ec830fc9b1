"""Follows every step of docs/first-game.md."""

import pytest

from common import ROOT
from support.guide import assert_king_of_the_hill_works

pytestmark = pytest.mark.cargo


def test_the_first_game_guide_leads_from_an_empty_folder_to_king_of_the_hill(guide_reader):
    assert_king_of_the_hill_works(guide_reader.follow((ROOT / "docs/first-game.md").read_text()))
