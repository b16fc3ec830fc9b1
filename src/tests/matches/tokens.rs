//! Tests of join tokens: which clients get in, and why the others are refused.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::*;
use crate::config::Secret;
use crate::protocol::Role;

#[tokio::test(start_paused = true)]
async fn each_bad_token_is_refused_with_its_own_reason() {
    let venue = Venue::new("");
    let (good, now_s) = (venue.claims("ada", "honour/a"), venue.sim_server.service.shared.wall.now_s());
    let token = venue.sign(&good);
    let [header, body, signature] = token.split('.').collect::<Vec<_>>()[..] else { panic!() };
    let encode = |json: Value| URL_SAFE_NO_PAD.encode(json.to_string());
    let changed = |change: &dyn Fn(&mut Claims)| {
        let mut claims = good.clone();
        change(&mut claims);
        venue.sign(&claims)
    };
    let as_bob = encode(json!(Claims { sub: "bob".into(), ..good.clone() }));
    let other_key = Secret::key(&"x".repeat(32), "test").unwrap();
    let cases = [
        (changed(&|it| it.exp = now_s.into()), CloseCode::TOKEN_EXPIRED, "has expired"),
        (sign(&good, &other_key).unwrap(), CloseCode::TOKEN_SIGNATURE, "a key that this server does not have"),
        (format!("{header}.{as_bob}.{signature}"), CloseCode::TOKEN_SIGNATURE, "a key that this server does not have"),
        (format!("{}.{body}.", encode(json!({"alg": "none"}))), CloseCode::TOKEN_SIGNATURE, "is unsigned"),
        (format!("{}.{body}.{signature}", encode(json!({"alg": "none"}))), CloseCode::TOKEN_INVALID, "HS256"),
        (format!("{}.{body}.{signature}", encode(json!({"alg": "RS256"}))), CloseCode::TOKEN_INVALID, "HS256"),
        ("hello".into(), CloseCode::TOKEN_INVALID, "not a JWT"),
        (changed(&|it| it.room = "honour/b".into()), CloseCode::TOKEN_ROOM, "another room"),
        (changed(&|it| it.aud = "elsewhere".into()), CloseCode::TOKEN_SERVER, "another server"),
        (changed(&|it| it.aud = json!(["elsewhere"])), CloseCode::TOKEN_SERVER, "another server"),
        (changed(&|it| it.exp = (now_s * 1000).into()), CloseCode::TOKEN_INVALID, "exp is in seconds"),
        (changed(&|it| it.nbf = Some(now_s as f64 + 50.0)), CloseCode::TOKEN_INVALID, "not valid yet"),
        (changed(&|it| it.team = Some(2)), CloseCode::TOKEN_INVALID, "teams are 0 to 1"),
        (changed(&|it| it.sub = "a\nb".into()), CloseCode::TOKEN_INVALID, "sub"),
        (changed(&|it| it.sub = "a".repeat(65)), CloseCode::TOKEN_INVALID, "sub"),
    ];
    for (token, code, reason) in cases {
        let goodbye = venue.connect(venue.join("honour/a").token(token)).await.goodbye();
        assert!(goodbye.code == code && goodbye.reason.contains(reason), "{goodbye}, and not {reason} ({code})");
    }
    assert_eq!(venue.connect(venue.join("honour/a")).await.goodbye().code, CloseCode::TOKEN_MISSING);
    assert_eq!(venue.rooms(), 0);
    assert_eq!(venue.connect(venue.join("honour/a").token(token)).await.status(), Status::Joined);
}

#[tokio::test(start_paused = true)]
async fn a_token_is_good_for_one_use_even_after_its_player_has_left() {
    let venue = Venue::new("");
    let claims = venue.claims("ada", "honour/a");
    let (first, second) = tokio::join!(venue.present(&claims), venue.present(&claims));
    let (winner, loser) = if first.status() == Status::Joined { (first, second) } else { (second, first) };
    assert_eq!((winner.status(), loser.goodbye().code), (Status::Joined, CloseCode::TOKEN_USED));
    winner.leave().await;
    wait(55.0).await;
    assert_eq!(venue.present(&claims).await.goodbye().code, CloseCode::TOKEN_USED);
    wait(5.0).await;
    assert_eq!(venue.present(&claims).await.goodbye().code, CloseCode::TOKEN_EXPIRED);
}

#[tokio::test(start_paused = true)]
async fn a_token_that_found_the_room_full_is_not_spent() {
    let venue = Venue::new("");
    let mut inside = Vec::new();
    for account in ["a", "b", "c", "d"] {
        inside.push(venue.enter(account, 0).await);
    }
    let late = venue.claims("e", "honour/final");
    assert_eq!(venue.present(&late).await.goodbye().code, CloseCode::ROOM_FULL);
    inside.remove(0).leave().await;
    assert_eq!(venue.present(&late).await.status(), Status::Joined);
}

#[tokio::test(start_paused = true)]
async fn the_token_and_not_the_client_decides_the_role_and_the_team() {
    let venue = Venue::new("");
    let watching =
        Claims { role: Role::Spectator, aud: json!(["elsewhere", "tickback"]), ..venue.claims("ada", "honour/a") };
    let spectator = venue.present(&watching).await;
    let token = venue.sign(&Claims { team: Some(1), ..venue.claims("bob", "honour/a") });
    let player = venue.connect(venue.join("").spectator().token(token)).await;
    let unassigned = venue.present(&venue.claims("cy", "honour/a")).await;
    let seats = [&spectator, &player, &unassigned].map(|guest| (guest.player().role, guest.player().team));
    assert_eq!(seats, [(Role::Spectator, None), (Role::Player, Some(1)), (Role::Player, Some(0))]);
}

#[tokio::test(start_paused = true)]
async fn a_client_of_another_build_is_told_which_it_needs_and_keeps_its_token() {
    let venue = Venue::new("[server]\nbuild = '1.4'");
    let join = venue.join("").token(venue.sign(&venue.claims("ada", "honour/a")));
    for build in ["", "1.3"] {
        let goodbye = venue.connect(join.clone().build(build)).await.goodbye();
        assert_eq!(goodbye, Goodbye::new(CloseCode::BUILD, "this server needs the game's build 1.4"));
    }
    let guest = venue.connect(join.build("1.4")).await;
    guest.drop_for(1).await;
    wait(2.0).await;
    assert_eq!(guest.status(), Status::Joined);
}

#[tokio::test(start_paused = true)]
async fn a_room_name_that_could_be_a_path_or_an_escape_opens_nothing() {
    let venue = Venue::new("");
    for name in ["..", "../../etc", "a/b", "a\\b", "\x1b[2J", "a\0", "", &"x".repeat(65), &"x".repeat(3000)] {
        for room in [name.to_owned(), format!("honour/{name}")] {
            let goodbye = venue.present(&venue.claims("ada", &room)).await.goodbye();
            assert_eq!(goodbye.code, CloseCode::NO_SUCH_ROOM, "{room:?}");
        }
    }
    assert_eq!(summary(&venue.finish().await), json!([]));
}

#[tokio::test(start_paused = true)]
async fn a_name_reaches_other_players_and_the_result_as_bounded_text() {
    let venue = Venue::new("");
    let other = venue.enter("bob", 0).await;
    let token = venue.sign(&venue.claims("ada", "honour/final"));
    let _ada = venue.connect(venue.join("").name(format!("\x1b\n{}", "x".repeat(3000))).token(token)).await;
    // Each replacement character is three bytes of the 64.
    let shown = format!("\u{fffd}\u{fffd}{}", "x".repeat(58));
    assert!(other.notices().iter().any(|notice| matches!(notice, Notice::Joined(player) if player.name == shown)));
    assert_eq!(venue.finish().await[0]["players"][1]["name"], shown);
}
