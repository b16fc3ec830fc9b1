//! Tests the server's handling of token keys and other secrets, and that no secret reaches the log.

use super::*;

#[test]
fn during_a_key_rotation_only_the_two_listed_keys_are_accepted() {
    let studio = Studio::start("");
    studio.write("retired.key", &"r".repeat(32));
    let refusal = |key| studio.enter(&format!("ada --key-file {key}.key")).err().map(|goodbye| goodbye.code);
    assert_eq!(["new", "old", "retired"].map(refusal), [None, None, Some(CloseCode::TOKEN_SIGNATURE)]);
    assert!(!studio.read("serve.log").contains("open to all"));
}

#[test]
fn a_log_at_trace_level_holds_no_secret_and_only_bounded_plain_text() {
    let hook = webhook::Backend::start(1);
    let studio = Studio::start(&format!("[tls]\nkeep = 'server.pem'\n{}", hook.config()));
    let tokens = ["--account ada", "--account bob --server-id elsewhere"].map(|args| studio.token(args));
    let unsafe_text = format!("../\x1b[2J\r\nFORGED {}", "x".repeat(3000));
    let _ada = connect(studio.join(&tokens[0]).name(&unsafe_text)).unwrap();
    for token in [&tokens[0], &tokens[1], &tokens[1][1..], &unsafe_text] {
        assert!(connect(studio.join(token)).is_err());
    }
    let join_unsafe_room = Join::new(&studio.serve.listen, Trust::insecure().unwrap(), &unsafe_text);
    assert!(connect(join_unsafe_room.token(studio.token("--account cy"))).is_err());
    studio.admin("POST /bans", json!({"account": unsafe_text, "reason": unsafe_text}));
    studio.admin("POST /end", json!({"room": "arena/final", "reason": unsafe_text}));
    hook.calls(2);

    eventually(|| studio.read("serve.log").contains("the webhook failed").then_some(()));
    let (log, pem) = (studio.read("serve.log"), studio.read("server.pem"));
    assert!(["DEBUG", "joined", "token_used", "the webhook failed"].iter().all(|text| log.contains(text)), "{log}");
    let private_key = pem.lines().skip_while(|line| !line.contains("PRIVATE KEY")).nth(2).unwrap();
    let token_parts = tokens.iter().flat_map(|token| token.split('.'));
    for secret in token_parts.chain([KEY, OLD_KEY, ADMIN_TOKEN, WEBHOOK_SECRET, private_key]) {
        assert!(!log.contains(secret), "{secret} is in {log}");
    }
    for line in log.split('\n') {
        assert!(line.len() < 1024 && !line.contains(char::is_control) && !line.starts_with("FORGED"), "{line:?}");
    }
}

#[test]
fn a_short_key_is_refused_and_not_shown() {
    let folder = TempDir::new().unwrap();
    for args in ["serve --listen 127.0.0.1:0 --admin 127.0.0.1:0", "token --account ada --room arena"] {
        let (code, _, error) = finish(tickback(folder.path(), args).env("TICKBACK_TOKEN_KEYS", "hunter2"));
        assert!(code == 2 && error.contains("32 characters") && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn a_secret_that_is_set_and_empty_stops_the_server() {
    let folder = TempDir::new().unwrap();
    // The port is taken, so the test does not hang if the server wrongly treats the secret as unset.
    let taken = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let serve = format!("serve --listen {} --admin 127.0.0.1:0", taken.local_addr().unwrap());
    for name in ["TICKBACK_TOKEN_KEYS", "TICKBACK_ADMIN_TOKEN", "TICKBACK_WEBHOOK_SECRET"] {
        let mut values = Vec::from(["", " \n"].map(std::ffi::OsString::from));
        #[cfg(unix)]
        values.push(std::os::unix::ffi::OsStringExt::from_vec(vec![0xff; 40]));
        for value in values {
            let (code, _, error) = finish(tickback(folder.path(), &serve).env(name, value));
            assert!(code == 2 && error.contains(&format!("{name} is set but")), "{error}");
        }
    }
}
