"""Checks join tokens against PyJWT, an independent implementation, in both directions."""

import secrets
import time
import uuid

import jwt
import pytest

pytestmark = pytest.mark.loopback

KEY = secrets.token_hex(32)
SERVER_ENVIRONMENT = {"TICKBACK_TOKEN_KEYS": KEY, "TICKBACK_SERVER_ID": "eu-1"}


def make_token(key=KEY, algorithm="HS256", **changed_claims):
    """Returns a token for a new account. The token is valid unless an argument spoils it."""
    unique = uuid.uuid4().hex
    claims = {"sub": unique, "room": "arena/final", "aud": "eu-1", "exp": int(time.time()) + 300, "jti": unique}
    return jwt.encode(claims | changed_claims, key, algorithm=algorithm)


def test_a_server_admits_valid_tokens_from_pyjwt_and_refuses_each_invalid_one_with_its_code(tickback):
    now = time.time()
    valid = {
        "plain": make_token(),
        "every-claim": make_token(team=1, role="player", iat=int(now), nbf=int(now), iss="matchmaker"),
        "spectator": make_token(role="spectator", team=None),
        "fractional-expiry": make_token(exp=now + 300.5),
        "two-servers": make_token(aud=["us-1", "eu-1"]),
    }
    invalid = {
        "reused": (valid["plain"], "token_used"),
        "expired": (make_token(exp=int(now) - 1), "token_expired"),
        "other-key": (make_token(key=secrets.token_hex(32)), "token_signature"),
        "unsigned": (make_token(key="", algorithm="none"), "token_signature"),
        "other-algorithm": (make_token(algorithm="HS512"), "token_invalid"),
        "no-expiry": (make_token(exp=None), "token_invalid"),
        "other-room": (make_token(room="arena/other"), "token_room"),
        "other-server": (make_token(aud="us-1"), "token_server"),
    }
    script = 'duration_s = 2\nroom = "arena/final"\n'
    for name, token in valid.items():
        script += f'[[bot]]\nname = "{name}"\ntoken = "{token}"\nexpect.joined.min = 1\n'
    # The script's time starts once the valid tokens are in, so the reused token is presented second.
    for name, (token, code) in invalid.items():
        script += f'[[bot]]\nname = "{name}"\ntoken = "{token}"\njoin_s = 0.1\nexpect."closed.{code}".min = 1\n'

    with tickback.serve("--state", ":memory:", env=SERVER_ENVIRONMENT) as server:
        # The command fails unless every bot meets its expectation.
        server.play(script)


def test_pyjwt_reads_a_token_that_tickback_made(tickback):
    token = tickback.run("token", "--account", "ada", "--room", "arena/final", "--team", "1", env=SERVER_ENVIRONMENT)
    claims = jwt.decode(token.strip(), KEY, algorithms=["HS256"], audience="eu-1", options={"require": ["exp", "jti"]})
    assert [claims[name] for name in ("sub", "room", "team", "role")] == ["ada", "arena/final", 1, "player"]
