"""Presents tokens made by PyJWT to a real server, and has PyJWT read one made by `tickback token`."""

import os
import secrets
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import jwt

KEY = secrets.token_hex(32)
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("TICKBACK_")} | {
    "TICKBACK_TOKEN_KEYS": KEY,
    "TICKBACK_SERVER_ID": "eu-1",
}


def token(key: str = KEY, algorithm: str = "HS256", **changes: object) -> str:
    """A good token for a new account, but for `changes`."""
    unique = uuid.uuid4().hex
    claims = {"sub": unique, "room": "arena/final", "aud": "eu-1", "exp": int(time.time()) + 300, "jti": unique}
    return jwt.encode(claims | changes, key, algorithm=algorithm)


def script() -> str:
    """A bot for each token, which expects to get in or to be refused with one code."""
    now, plain = time.time(), token()
    cases = [
        ("plain", plain, None),
        ("every-claim", token(team=1, role="player", iat=int(now), nbf=int(now), iss="matchmaker"), None),
        ("spectator", token(role="spectator", team=None), None),
        ("fractional-expiry", token(exp=now + 300.5), None),
        ("two-servers", token(aud=["us-1", "eu-1"]), None),
        ("reused", plain, "token_used"),
        ("expired", token(exp=int(now) - 1), "token_expired"),
        ("other-key", token(key=secrets.token_hex(32)), "token_signature"),
        ("unsigned", token(key="", algorithm="none"), "token_signature"),
        ("other-algorithm", token(algorithm="HS512"), "token_invalid"),
        ("no-expiry", token(exp=None), "token_invalid"),
        ("other-room", token(room="arena/other"), "token_room"),
        ("other-server", token(aud="us-1"), "token_server"),
    ]
    text = 'duration_s = 2\nroom = "arena/final"\n'
    for name, presented, refusal in cases:
        text += f'[[bot]]\nname = "{name}"\ntoken = "{presented}"\n'
        # The script's time starts once the good tokens are in, so the reused one comes second.
        text += f'join_s = 0.1\nexpect."closed.{refusal}".min = 1\n' if refusal else "expect.joined.min = 1\n"
    return text


def present_tokens(tickback: str, folder: Path) -> None:
    (folder / "bots.toml").write_text(script())
    serve = [tickback, "serve", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", "--state", ":memory:"]
    with subprocess.Popen(serve, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            listen, _admin, fingerprint = (server.stdout.readline().split()[1] for _ in range(3))
            bots = [tickback, "bots", "bots.toml", "--server", listen, "--cert-sha256", fingerprint]
            subprocess.run(bots, cwd=folder, env=ENVIRONMENT, check=True, timeout=120)
        finally:
            server.kill()


def read_token(tickback: str) -> None:
    command = [tickback, "token", "--account", "ada", "--room", "arena/final", "--team", "1"]
    made = subprocess.check_output(command, env=ENVIRONMENT, text=True).strip()
    claims = jwt.decode(made, KEY, algorithms=["HS256"], audience="eu-1", options={"require": ["exp", "jti"]})
    if [claims[name] for name in ("sub", "room", "team", "role")] != ["ada", "arena/final", 1, "player"]:
        sys.exit(f"`tickback token` gave the wrong claims: {claims}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        present_tokens(sys.argv[1], Path(temporary))
    read_token(sys.argv[1])
    print("check-tokens: passed")
