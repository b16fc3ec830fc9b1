"""Tests the zips that Godot users get, with real Godot and the real server. The scripts are in tests/godot."""

import json
import re
import zipfile

import pytest

from common import ROOT
from common.processes import map_in_pairs
from common.program import write_file
from support import figure, godot

pytestmark = pytest.mark.real_time

BAKE = ["--headless", "-s", "addons/tickback/bake.gd", "--"]
DUEL_CONFIG = '[room.fighter]\nmode = "relay"\ngame = { health = 100, rounds_to_win = 99, round_s = 60 }\n'
# An editor plugin whose script presses the Bake Level button.
BUTTON_PRESSER = '[plugin]\nname="presser"\ndescription=""\nauthor=""\nversion="1"\nscript="../../checks/editor.gd"\n'


@pytest.fixture
def page():
    return godot.Page((ROOT / "docs/godot.md").read_text())


def test_the_zip_has_our_licences_and_the_third_party_notices(godot_zips):
    with zipfile.ZipFile(godot_zips / "tickback-godot.zip") as files:
        assert sum("/LICENSE-" in name for name in files.namelist()) >= 2
        notices = files.read("addons/tickback/THIRD-PARTY.txt").decode()
    assert len(re.findall(r"^(?:godot-core \S+ MPL-2.0|ring \S+ |quinn \S+ )", notices, re.MULTILINE)) == 3


@pytest.mark.parametrize("name", ["empty", "ctf", "fighter"])
def test_every_script_is_typed(godot_project, name):
    assert int(godot_project(name).run_check("scripts")["scripts"]) >= 50


def test_the_typing_check_finds_an_untyped_variable(godot_project):
    project = godot_project("empty")
    write_file(project.folder / "untyped.gd", "extends Node\nvar untyped = 1\n")
    assert "has no static type" in project.run("--headless", "-s", "checks/scripts.gd", expected_error="untyped")


def test_the_code_in_the_docs_plays(godot_project, page):
    page.play_hosted(godot_project("empty"))


def test_shots_agree_with_what_the_nodes_and_the_camera_showed(tickback, godot_project, page, tmp_path):
    with godot.serve(tickback, tmp_path, godot.SHOOTING_RANGE) as server:
        assert 0.99 <= page.fire_on_dedicated_server(godot_project("empty"), server, shots=200) <= 1


def test_shots_disagree_without_lag_compensation(tickback, godot_project, page, tmp_path):
    with godot.serve(tickback, tmp_path, godot.SHOOTING_RANGE + "max_rewind_ms = 0") as server:
        assert page.fire_on_dedicated_server(godot_project("empty"), server, shots=60) <= 0.85


def test_a_baked_level_is_where_godots_physics_has_it_and_its_markers_work(godot_project):
    project = godot_project("empty")
    agreed = int(project.run_check("rays")["agreed"])
    assert figure("share of 1,000 rays that agree to 2 cm", agreed / 1000) >= 0.99
    project.run_check("markers")
    # The markers check has saved the scenes nothing.tscn and astray.tscn.
    project.run(*BAKE, "absent.tscn", status=2)
    project.run(*BAKE, "nothing.tscn", status=1)
    assert "warning: " in project.run(*BAKE, "astray.tscn"), "a spawn over nothing should give a warning"


def test_the_committed_level_of_the_sample_is_freshly_baked(tickback, godot_project):
    def describe_level(folder):
        return json.loads(tickback.run("check", "--json", folder / "ctf.toml").replace(str(folder), "FOLDER"))

    sample = godot_project("ctf")
    sample.run(*BAKE, "level/foundry.tscn")
    assert describe_level(sample.folder) == describe_level(ROOT / "examples/godot/ctf")


def test_the_editors_button_bakes_the_same_file_and_its_help_has_the_nodes(godot_project):
    sample = godot_project("ctf")
    sample.run(*BAKE, "level/foundry.tscn")
    level = sample.folder / "level/foundry.level"
    baked_by_command = level.read_bytes()
    level.unlink()
    write_file(sample.folder / "addons/presser/plugin.cfg", BUTTON_PRESSER)
    settings = sample.folder / "project.godot"
    settings.write_text(settings.read_text().replace('plugin.cfg")', 'plugin.cfg", "res://addons/presser/plugin.cfg")'))

    output = sample.run("--editor", "level/foundry.tscn", "--", godot.screenshot_folder(), resolution="1280x720")

    godot.read_figures(output)
    assert level.read_bytes() == baked_by_command


def test_the_ctf_sample_plays_a_whole_match_with_a_killcam_and_changes_of_class_and_team(godot_project):
    godot_project("ctf").run_check("ctf_match")


def test_the_fighter_sample_passes_the_sync_test(godot_project):
    godot_project("fighter").run_check("sync")


def test_a_gdscript_game_has_effects_local_players_desync_reports_and_playback(godot_project):
    godot_project("empty").run_check("rollback_tools", expected_error="frame[ =]200")


@pytest.fixture
def play_duel(tickback, godot_project, tmp_path):
    """A function that has two Godot processes play the fighter sample, and returns the figures of each.

    `fault_frames` gives, for each process, the frame at which it corrupts its own state, or 0 for never.
    """

    def play(frames, fault_frames):
        project = godot_project("fighter")
        with godot.serve(tickback, tmp_path, DUEL_CONFIG) as server:
            invitation = f"{server.listen}#{server.fingerprint}"
            return map_in_pairs(
                lambda fault_frame: project.run_check("duel", invitation, str(frames), str(fault_frame)), fault_frames
            )

    return play


def test_two_processes_play_the_fighter_sample_with_no_desync(play_duel):
    sides = play_duel(frames=3000, fault_frames=[0, 0])
    for side in sides:
        assert int(side["rollbacks"]) >= 50
        assert int(side["hits"]) >= 10
        assert int(side["desync"]) == -1
    assert sides[0]["digest"] == sides[1]["digest"]


def test_both_fighters_are_told_the_frame_of_a_desync(play_duel):
    sides = play_duel(frames=360, fault_frames=[0, 200])
    assert [int(side["desync"]) for side in sides] == [200, 200]


def test_a_gdscript_client_joins_with_a_token(tickback, godot_project, tmp_path):
    key = write_file(tmp_path / "token.key", "ab" * 32)
    config = 'tokens.key_files = ["token.key"]\nlimits.idle_s = 2\n[room.arena]\nteams = 2\n'
    with godot.serve(tickback, tmp_path, config) as server:
        token = tickback.run("token", "--key-file", key, "--account", "ada", "--room", "arena", "--team", "1")
        godot_project("empty").run_check("tokens", server.listen, server.fingerprint, token.strip())


def test_the_features_of_the_rust_client_work_from_gdscript(godot_project):
    godot_project("empty").run_check("features")


def test_no_way_of_ending_a_match_crashes_or_hangs_godot(tickback, godot_project, tmp_path):
    config = "limits.idle_s = 2\n[room.arena]\ngrace_s = 2\nfill_with_bots = 3\n"
    with godot.serve(tickback, tmp_path, config) as server:
        arguments = [server.listen, server.fingerprint, str(server.pid)]
        godot_project("empty").run_check("endings", *arguments, expected_error="cannot start")


@pytest.mark.parametrize("name", ["ctf", "fighter"])
def test_a_sample_plays_by_the_window_systems_key_and_mouse_events(godot_project, name):
    godot_project(name).run_check_on_screen(f"{name}_screens")


def test_a_studios_own_build_predicts_its_own_pawn_and_carries_its_own_messages(tmp_path):
    zips = godot.package(tmp_path / "zips", "--crate", ROOT / "crates/tickback-godot-grapple", "--no-samples")
    godot.unpack(zips / "tickback-godot.zip", tmp_path / "studio").run_check("own_build")
