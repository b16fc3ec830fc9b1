# A server, and bots that play against it once: docker compose up --build
services:
  server:
    build: .
    image: tickback
    environment:
      TICKBACK_SHOT_LOG: /data/shots.jsonl
      TICKBACK_RESULTS: /data/results.jsonl
      TICKBACK_STATE: /data/state.jsonl
    ports:
      # This server asks for no token. Remove "127.0.0.1:" from the first line to let other machines in.
      - "127.0.0.1:7777:7777/udp"
      - "127.0.0.1:7780:7780"
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 20s

  bots:
    build: .
    # The server makes a new certificate at each start, so there is no fingerprint to write here.
    command: [bots, /bots/range.toml, --server, "server:7777", --insecure]
    depends_on:
      server:
        condition: service_healthy
    healthcheck:
      disable: true
    volumes:
      - ./scripts/bots:/bots:ro
    read_only: true
    cap_drop: [ALL]

volumes:
  data:
