//! Tests the admin HTTP routes with which a moderator lists rooms, kicks and bans players, and ends matches.

use super::*;

/// Each route that needs the admin token, with a valid body for a request.
const GUARDED_ROUTES: [(&str, &str); 7] = [
    ("GET /rooms", ""),
    ("GET /certificate", ""),
    ("GET /bans", ""),
    ("POST /kick", r#"{"account": "ada"}"#),
    ("POST /bans", r#"{"account": "ada"}"#),
    ("POST /end", r#"{"room": "arena/final"}"#),
    ("DELETE /bans/bob", ""),
];

#[test]
fn no_admin_route_does_anything_without_the_bearer_token() {
    let studio = Studio::start("");
    let _ada = studio.enter("ada").unwrap();
    studio.admin("POST /bans", json!({"account": "bob"}));
    let (basic, longer) = (format!("Basic {ADMIN_TOKEN}"), format!("Bearer {ADMIN_TOKEN}x"));
    for (route, body) in GUARDED_ROUTES {
        for offered in [None, Some("Bearer "), Some(ADMIN_TOKEN), Some(&basic), Some(&longer)] {
            assert_eq!(http(&studio.serve, route, offered, body).0, 401, "{route} with {offered:?}");
        }
    }
    assert_eq!(studio.admin("GET /rooms", json!({})).1["rooms"][0]["players"][0]["connected"], true);
    let bans = json!({"bans": [{"account": "bob", "until": null, "reason": "by a moderator"}]});
    assert_eq!(studio.admin("GET /bans", json!({})), (200, bans));
    assert_eq!(http(&studio.serve, "GET /healthz", None, "").0, 200);
}

#[test]
fn with_no_secrets_the_admin_routes_are_off_and_the_server_says_that_it_is_open() {
    let folder = TempDir::new().unwrap();
    let serve = Serve::start(folder.path(), "");
    for (route, body) in GUARDED_ROUTES {
        assert_eq!(http(&serve, route, Some("Bearer "), body).0, 403, "{route}");
    }
    eventually(|| std::fs::read_to_string(folder.path().join("serve.log")).unwrap().find("open to all"));
}

#[test]
fn a_moderator_lists_players_kicks_one_and_ends_the_match() {
    let studio = Studio::start("[room.arena]\nteams = 2");
    let (mut ada, mut bob) = (studio.enter("ada --team 1").unwrap(), studio.enter("bob --spectator").unwrap());
    let room = studio.admin("GET /rooms", json!({})).1["rooms"][0].take();
    assert_eq!(json!([room["name"], room["mode"], room["stage"]]), json!(["arena/final", "arena", "playing"]));
    let row = |index: usize| ["account", "role", "team", "score"].map(|field| &room["players"][index][field]);
    assert_eq!(json!([row(0), row(1)]), json!([["ada", "player", 1, 0], ["bob", "spectator", null, null]]));
    assert!(room["players"][0]["rtt_ms"].as_f64().unwrap() > 0.0 && room["players"][0]["loss"].is_number(), "{room}");

    let kick = json!({"account": "bob", "reason": "ghosting\x1b[2J"});
    assert_eq!(studio.admin("POST /kick", kick.clone()), (200, json!({"removed": 1})));
    assert_eq!(goodbye(&mut bob), (CloseCode::KICKED, "ghosting\u{fffd}[2J".into()));
    assert_eq!(studio.admin("POST /kick", kick).0, 404);

    let ended = studio.admin("POST /end", json!({"room": "arena/final", "reason": "wrong map"}));
    assert_eq!(ended, (200, json!({"room": "arena/final", "match_id": room["match_id"]})));
    assert_eq!(goodbye(&mut ada), (CloseCode::MATCH_OVER, "wrong map".into()));
    let result = studio.first_result();
    assert_eq!(json!([result["reason"], result["match_id"]]), json!(["admin", room["match_id"]]));
}

#[test]
fn a_banned_account_is_removed_and_refused_with_a_fresh_token_until_it_is_pardoned() {
    let studio = Studio::start("");
    let mut ada = studio.enter("steam/ada").unwrap();
    let ban = json!({"account": "steam/ada", "until": "2999-01-31T19:00:00+01:00", "reason": "aimbot"});
    assert_eq!(studio.admin("POST /bans", ban), (200, json!({"removed": 1, "saved": true})));
    let expected_goodbye = (CloseCode::BANNED, "banned until 2999-01-31T18:00:00.000Z: aimbot".to_owned());
    assert_eq!(goodbye(&mut ada), expected_goodbye);
    assert_eq!(studio.enter("steam/ada").err().map(|goodbye| (goodbye.code, goodbye.reason)), Some(expected_goodbye));
    assert!(studio.enter("bob").is_ok());
    assert_eq!([(); 2].map(|()| studio.admin("DELETE /bans/steam%2Fada", json!({})).0), [200, 404]);
    assert!(studio.enter("steam/ada").is_ok());
}

#[test]
fn a_bad_request_is_told_what_is_wrong() {
    let studio = Studio::start("");
    for (route, body, status, hint) in [
        ("POST /kick", json!({"player": "ada"}), 400, "unknown field `player`"),
        ("POST /bans", json!({"account": ""}), 400, "account is empty"),
        ("POST /bans", json!({"account": "ada", "until": "tomorrow"}), 400, "a future time"),
        ("POST /bans", json!({"account": "ada", "until": "2001-01-01T00:00:00Z"}), 400, "a future time"),
        ("POST /end", json!({"room": "arena"}), 404, "its full name"),
    ] {
        let answer = studio.admin(route, body);
        assert!(answer.0 == status && answer.1["error"].as_str().unwrap().contains(hint), "{route}: {answer:?}");
    }
    assert_eq!(studio.admin("GET /bans", json!({})).1, json!({"bans": []}));
}

#[test]
fn bans_pardons_and_spent_tokens_survive_a_crash_in_the_state_file() {
    let mut studio = Studio::start("");
    studio.write("server.toml", &studio.read("server.toml").replace("[tokens]", "state = 'state.jsonl'\n[tokens]"));
    studio.restart();
    let (spent, fresh) = (studio.token("--account cy"), studio.token("--account di"));
    connect(studio.join(&spent)).unwrap().leave();
    for account in ["ada", "bob"] {
        let ban = json!({"account": account, "reason": "aimbot"});
        assert_eq!(studio.admin("POST /bans", ban), (200, json!({"removed": 0, "saved": true})));
    }
    assert_eq!(studio.admin("DELETE /bans/bob", json!({})), (200, json!({"saved": true})));
    let second = "serve --config server.toml --listen 127.0.0.1:0 --admin 127.0.0.1:0";
    let (code, _, error) = finish(&mut tickback(studio.folder.path(), second));
    assert!(code == 2 && error.contains("another server is using it"), "{error}");

    studio.restart();
    let outcomes =
        [studio.enter("ada"), studio.enter("bob"), connect(studio.join(&spent)), connect(studio.join(&fresh))];
    let refusals = outcomes.map(|outcome| outcome.err().map(|goodbye| goodbye.code));
    assert_eq!(refusals, [Some(CloseCode::BANNED), None, Some(CloseCode::TOKEN_USED), None]);
}
