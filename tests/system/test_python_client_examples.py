"""Checks examples/python against the examples in docs/protocol.md and docs/protocol-arena.md.

The bytes are read from the pages. The values that the bytes should hold are copied here from the pages' descriptions.
"""

import re
from collections import defaultdict
from dataclasses import replace

import pytest

import cues
import events
import inputs
import messages
import notices
from bits import BitReader
from common import ROOT
from cues import End, ProjectileId, Target
from events import Blame, Clamp, Hit, Verdict
from geometry import Aim
from inputs import Input, Shot
from level import Level
from messages import Member, Tag
from movers import Run
from picture import Picture, View
from rules import Rules
from snapshots import FrameHistory, MissingBaselineError, OwnState, Receipt
from wire import MalformedError, Message, Reader, decode_whole, split_messages

pytestmark = pytest.mark.virtual_time

COMMON_PAGE = (ROOT / "docs/protocol.md").read_text()
ARENA_PAGE = (ROOT / "docs/protocol-arena.md").read_text()
# Bytes in hex, where `aa*16` stands for sixteen bytes of `aa`.
HEX = r"[0-9a-f]{2}(?:\*\d+)?(?: [0-9a-f]{2}(?:\*\d+)?)*"


def parse_hex(text):
    runs = (word.partition("*") for word in text.split())
    return b"".join(bytes.fromhex(byte) * int(count or 1) for byte, _, count in runs)


def find_examples(page):
    """Returns the bytes of each example by heading. An example ends a table's row or a line, or is a block of text."""
    examples = defaultdict(list)
    for section in re.split(r"^#+ ", page, flags=re.MULTILINE):
        heading = section.partition("\n")[0]
        pattern = rf"[|:] `({HEX})`(?: \|)?$|^```text\n({HEX}  (?s:.*?))^```"
        for inline, block in re.findall(pattern, section, re.MULTILINE):
            lines = [inline] if inline else re.findall(rf"^{HEX}", block, re.MULTILINE)
            examples[heading].append(parse_hex(" ".join(lines)))
    return examples


EXAMPLES = find_examples(COMMON_PAGE) | find_examples(ARENA_PAGE)
RULES = Rules(re.search(r"```json\n(.*?)```", ARENA_PAGE, re.DOTALL)[1])
KEY = b"\xaa" * 16
HASH = b"\xbb" * 32
ADA = Member(id=2, name="ada", team=1, role="player", is_bot=False)
WALKING = Input(1004, View(998, 1, 128), walk=(127, -127), aim=Aim(16384, -256), buttons=0x01, life=1)
CLICK = Shot(View(999, 2, 64), Aim(16400, 0), origin_fraction=192)
ROCKET = ProjectileId(shooter_id=2, shot=1008, pellet=0)
# The tick of the snapshot that the examples of cues are taken to follow.
CUE_TICK = 1000

CLIENT_MESSAGES = {
    "Hello": [
        messages.encode_hello("arena", "ada"),
        messages.encode_hello("a/b", "", role="spectator", token="t", rejoin_key=KEY, build="7", level_hashes=[HASH]),
    ],
    "Ping": [messages.encode_ping(7, 300, 768)],
    "Say": [messages.encode_say("team", "go")],
    "Ready for map": [messages.encode_ready_for_map(1000, needs_level=True, last_ping_subticks=300)],
    "One input": [
        inputs.encode_inputs(
            Receipt(1000, missed=0b10),
            3,
            [
                WALKING,
                replace(WALKING, tick=1005, view=View(999, 1, 128)),
                replace(WALKING, tick=1008, view=View(1000, 1, 128), shot=CLICK),
            ],
        ),
        inputs.encode_inputs(Receipt(1000, missed=0), 1, []),
        inputs.encode_inputs(Receipt(), 0, []),
        inputs.encode_inputs(
            Receipt(1000, missed=0),
            1,
            [Input(1004, View(1004), buttons=0x10 | 1 << (8 + 7), weapon=1, player_class=1, life=1)],
        ),
    ],
    "Team request": [inputs.encode_team_request(1)],
    "Killcam request": [inputs.encode_killcam_request()],
}

SERVER_MESSAGES = {
    "Level piece": [messages.LevelPiece(offset=300, total_bytes=303, data=b"\xcc" * 3)],
    "Welcome": [messages.Welcome(ADA, "a/b", KEY, 30_000, 1_000_000, "arena", 1, "{}", HASH, "m", 1000)],
    "Pong": [messages.Pong(9, 1000, 50, messages.Echo(300, 100)), messages.Pong(10, 1001, 50, None)],
    "Notices": [
        notices.Joined(ADA),
        notices.Left(2, close_code=18),
        notices.Dropped(2),
        notices.Returned(2),
        notices.MatchStarted("m1"),
        notices.MatchEnded(reason_code=0, scores={0: 10, 2: -1}),
        notices.Won(team=1),
        notices.Won(player_id=2),
        notices.TeamChanged(replace(ADA, is_bot=True)),
        notices.Chat(2, "ada", "team", "go"),
        notices.ChatRefused("too_fast"),
    ],
    "Next map": [messages.NextMap(1000, HASH)],
    "Goodbye": [messages.Goodbye(8, "full")],
    "Cues": [
        {
            CUE_TICK: [
                cues.Ray(2, 0, True, End((1, 0, -2), Target("level"), (0, 1, 0))),
                cues.Course(ROCKET, 1, 1000 * 256, (0, 2, 0), (0, 0, -30), steps=0, flown_m=0),
            ],
            CUE_TICK - 2: [cues.Void(replace(ROCKET, shot=900))],
        },
        {
            CUE_TICK - 1: [
                cues.Landing(ROCKET, 1, 1020 * 256, End((0, 2, -10), Target("entity", 1, 1), (0, 0, 1))),
                cues.Tracer(0, (0, 1, 0), End((0, 1, -5))),
                cues.Blast(1, (1, 0, -2)),
            ]
        },
    ],
    "Verdict": [
        Verdict(1008, 0, 0, False, "ray", "hit", Hit(Target("player", 2), 1), 20, 8.5 * 256, None),
        Verdict(1008, 0, 0, False, "ray", "cooldown", None, 0, 8 * 256, Clamp("latency", 1000 * 256)),
        Verdict(1008, 0, 1, True, "swing", "hit", Hit(Target("entity", 300, 1), 0), 20, 8.5 * 256, None),
    ],
    "Damage": [
        events.Damage(2, 0, 20, 80, Blame("blast", 1, (0, 1)), bearing=None),
        events.Damage(2, 0, 20, 80, Blame("blast", 1, (0, 1)), bearing=8),
    ],
    "Death": [events.Death(2, 0, Blame("ray", 0, (0, 1))), events.Death(2, None, Blame("fall", None, None))],
    "Picked up": [events.PickedUp(0)],
    "Score": [events.Score(0, -1)],
    "Team score": [events.TeamScore(1, 3)],
    "Stat": [events.Stat(2, "kills", 4)],
    "Round trips": [events.RoundTrips({0: 40, 2: 300})],
    "Team refused": [events.TeamRefused("team_full")],
}

COMMON_READERS = {
    Tag.WELCOME: messages.Welcome.read,
    Tag.LEVEL_PIECE: messages.LevelPiece.read,
    Tag.PONG: messages.Pong.read,
    Tag.NOTICE: notices.read_notice,
    Tag.NEXT_MAP: messages.NextMap.read,
    Tag.GOODBYE: messages.Goodbye.read,
}


def example_messages(heading):
    """Returns the examples under `heading`, each of which must be exactly one message."""
    found = []
    for example in EXAMPLES[heading]:
        [message], rest = split_messages(example)
        assert rest == b""
        found.append(message)
    return found


def decode(message):
    if message.tag in COMMON_READERS:
        return decode_whole(message.body, COMMON_READERS[message.tag])
    if message.tag == 33:
        return cues.decode_cues(message.body, CUE_TICK)
    return events.decode_event(message, RULES)


@pytest.fixture
def snapshots():
    """The bodies of a spectator's four snapshots, and then the body of a player's snapshot."""
    return [message.body for message in example_messages("Snapshot examples")]


def test_every_section_with_examples_has_a_test():
    tested_below = {"A level's hash", "Snapshot examples", "Killcam"}
    # Only a mode that is built on the arena has aimed messages, and only a rollback room sends between ticks.
    not_in_the_client = {"Aimed messages", "Between ticks"}
    assert EXAMPLES.keys() == CLIENT_MESSAGES.keys() | SERVER_MESSAGES.keys() | tested_below | not_in_the_client


@pytest.mark.parametrize("heading", CLIENT_MESSAGES)
def test_the_client_encodes_the_examples(heading):
    assert [message.encode() for message in CLIENT_MESSAGES[heading]] == EXAMPLES[heading]


@pytest.mark.parametrize("heading", SERVER_MESSAGES)
def test_the_client_decodes_the_examples(heading):
    assert [decode(message) for message in example_messages(heading)] == SERVER_MESSAGES[heading]


@pytest.mark.parametrize("heading", SERVER_MESSAGES)
def test_an_example_with_a_byte_missing_or_left_over_is_malformed(heading):
    for message in example_messages(heading):
        for body in (message.body[:-1], message.body + b"\0"):
            with pytest.raises(MalformedError):
                decode(Message(message.tag, body))


def test_the_example_columns_unpack_to_their_triangles():
    rows = re.findall(r"^\| (?:corners|x|y|z) \| `([0-9a-f ]+)` \|$", COMMON_PAGE, re.MULTILINE)
    corners, *axes = [[int(number, 16) for number in row.split()] for row in rows]
    one, minus_two = 0x3F800000, 0xC0000000
    level = Level.from_columns(corners, axes)
    assert level.vertex_bits == [(0, 0, 0), (one, 0, 0), (0, 0, minus_two), (one, 0, minus_two)]
    assert level.triangles == [(0, 1, 2), (2, 1, 3)]
    first_triangle = Level(level.vertex_bits[:3], level.triangles[:1])
    assert [first_triangle.encode_plain()] == EXAMPLES["A level's hash"]


def test_the_example_bits_decode_to_their_values():
    rows = re.findall(r"^\| `(\w+)(?:\((\d+)\))?` \| (-?\d+) \| `([01]+)` \|$", ARENA_PAGE, re.MULTILINE)
    assert len(rows) >= 10
    for method, argument, value, digits in rows:
        reader = BitReader(int(digits[::-1], 2).to_bytes((len(digits) + 7) // 8, "little"))
        arguments = [int(argument)] if argument else []
        assert getattr(reader, method)(*arguments) == int(value)
        reader.finish()


def test_the_example_snapshots_become_their_frames(snapshots):
    history = FrameHistory(RULES)
    frames = [history.add_snapshot(snapshot) for snapshot in snapshots[:4]]
    positions = {frame.tick: {slot: body.position_mm for slot, body in frame.bodies.items()} for frame in frames}
    assert positions == {
        1000: {0: (1000, 0, -2000), 2: (5000, 1500, 0), 4: (0, 500, 3000)},
        1002: {0: (1100, 0, -2100), 2: (5200, 1500, 0)},
        1003: {0: (1200, 0, -2200), 2: (5300, 1500, 0)},
        1004: {0: (1300, 0, -2300), 2: (5360, 1500, 0)},
    }
    assert [frame.deferred_players for frame in frames] == [set(), set(), {2}, set()]
    assert [frame.runs for frame in frames] == [[Run()], *[[Run(closed=0, opens=1026, closes=1206)]] * 3]
    assert [frames[0].bodies[slot].status.team for slot in (0, 2, 4)] == [0, 1, None]
    assert RULES.entity_kind_names[frames[0].bodies[4].status.entity_kind] == "pickup"
    assert frames[3].bodies[2].velocity_mm_per_tick == (70, 0, 0)
    # Of the 16 ticks before 1004, only 1003, 1002 and 1000 have come.
    assert history.receipt == Receipt(1004, missed=0xFFFF ^ 0b1011)


def test_the_first_two_example_snapshots_give_the_example_picture(snapshots):
    history = FrameHistory(RULES)
    for snapshot in snapshots[:2]:
        history.add_snapshot(snapshot)
    picture = Picture(RULES, history.frames, View(1000, 2, 128), moment=1001)
    assert picture.entities == {}
    assert picture.players[0].position == pytest.approx((1.05, 0, -2.05))
    assert picture.players[2].position == pytest.approx((5.1, 1.5, 0))
    assert [player.aim for player in picture.players.values()] == [Aim(65504, 0), Aim(16384, -512)]


def test_the_example_of_a_players_snapshot_has_its_own_state(snapshots):
    [snapshot] = snapshots[4:]
    own_state = FrameHistory(RULES).add_snapshot(snapshot).own_state
    assert own_state == OwnState(1003, 999, 1, 100, (1, 0, -2), 5, 0, 0, False, 0, (3, 0, 0, 0, 0, 0, 0, 0))


def test_a_snapshot_that_cannot_be_decoded_changes_nothing(snapshots):
    history = FrameHistory(RULES)
    with pytest.raises(MissingBaselineError):
        history.add_snapshot(snapshots[1])
    for malformed in (snapshots[0][:-1], snapshots[0] + b"\0"):
        with pytest.raises(MalformedError):
            history.add_snapshot(malformed)
    assert history.receipt == Receipt()
    assert history.add_snapshot(snapshots[4]).bodies == {}


def test_the_example_killcams_decode_to_their_pieces(snapshots):
    empty, piece = [decode(message) for message in example_messages("Killcam")]
    assert empty == events.KillcamPiece(is_last=True, data=b"")
    assert piece.is_last
    clip = Reader(piece.data)
    assert (clip.member_id(), Blame.read(clip), clip.blob()) == (0, Blame("ray", 0, None), snapshots[4])
