//! Tests a listen server: a `Server` that a game starts inside its own process.

use std::net::{TcpListener, TcpStream, UdpSocket};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tickback::arena::{Arena, ArenaClient, Deathmatch, Objective, World};
use tickback::client::{Client, Status};
use tickback::config::Config;
use tickback::mode::{Modes, Outbox, Phase};
use tickback::protocol::CloseCode;
use tickback::server::{Server, StartError};

/// Starts a deathmatch server whose config has `server_keys` under `[server]` and `room_keys` under `[room.arena]`.
fn start(server_keys: &str, room_keys: &str) -> Result<Server, StartError> {
    let modes = Modes::default().with(Arena::<Deathmatch>::default());
    Server::start(Config::parse(&format!("[server]\n{server_keys}\n[room.arena]\n{room_keys}"), &modes).unwrap())
}

const LOOPBACK: &str = "listen = '127.0.0.1:0'";

/// Connects a player called `name`, and waits until the server has admitted or refused the player.
fn join(server: &Server, name: &str) -> Client<ArenaClient> {
    let mut client = Client::connect(server.join("arena").unwrap().name(name), ArenaClient::new).unwrap();
    play_until(&mut client, |status| *status != Status::Connecting);
    client
}

/// Runs the client's frames until `done` accepts the client's status. Panics after a minute.
fn play_until(client: &mut Client<ArenaClient>, mut done: impl FnMut(&Status) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !done(client.update()) {
        assert!(Instant::now() < deadline, "it is still {:?}", client.status());
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Waits until the client is closed, and returns the close code.
fn close_code(client: &mut Client<ArenaClient>) -> CloseCode {
    play_until(client, |status| matches!(status, Status::Closed(_)));
    let Status::Closed(goodbye) = client.status() else { unreachable!() };
    goodbye.code
}

#[test]
fn two_servers_in_one_process_each_give_their_own_results_and_open_no_admin_port() {
    let servers = [(); 2].map(|()| start(LOOPBACK, "time_limit_s = 0.3\nrematch = false").unwrap());
    assert!(servers[0].address() != servers[1].address() && servers[0].fingerprint() != servers[1].fingerprint());
    for (server, name) in servers.iter().zip(["ada", "bob"]) {
        assert_eq!((server.admin_address(), close_code(&mut join(server, name))), (None, CloseCode::MATCH_OVER));
        let result = server.next_result().unwrap();
        assert_eq!((result.reason, result.players[0].name.as_str(), server.next_result()), ("limit", name, None));
    }
}

#[test]
fn a_drain_lets_the_match_go_on_and_a_drop_cuts_it_short_and_frees_the_ports() {
    let mut server = start(&format!("{LOOPBACK}\nadmin = '127.0.0.1:0'"), "").unwrap();
    let address = server.address();
    let admin = server.admin_address().unwrap();
    let mut ada = join(&server, "ada");
    TcpStream::connect(admin).unwrap();
    server.drain(Duration::MAX);
    assert_eq!(close_code(&mut join(&server, "late")), CloseCode::SHUTDOWN);
    assert!(*ada.update() == Status::Joined && !server.has_stopped());
    drop(server);
    assert_eq!(close_code(&mut ada), CloseCode::SHUTDOWN);
    assert!(UdpSocket::bind(address).is_ok() && TcpListener::bind(admin).is_ok());
}

#[test]
fn the_result_of_a_match_that_a_drain_ended_is_there_afterwards() {
    let mut server = start(&format!("{LOOPBACK}\nthreads = 2"), "").unwrap();
    let _ada = join(&server, "ada");
    server.wait();
    assert_eq!((server.has_stopped(), server.next_result().map(|result| result.reason)), (true, Some("shutdown")));
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let first = start(LOOPBACK, "").unwrap();
    let taken = start(&format!("listen = '{}'", first.address()), "").err().unwrap();
    assert!(matches!(taken, StartError::Listen(address, _) if address == first.address()), "{taken}");
    let secret = start(&format!("{LOOPBACK}\nadmin_token_file = 'no-such-file'"), "").err().unwrap();
    assert!(matches!(&secret, StartError::Config(problem) if problem.contains("no-such-file")), "{secret}");
}

#[test]
fn an_admin_token_is_refused_if_there_is_no_admin_port_to_use_it_on() {
    let token = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&token, "0123456789abcdef").unwrap();
    let error = start(&format!("{LOOPBACK}\nadmin_token_file = '{}'", token.path().display()), "").err().unwrap();
    assert!(error.to_string().contains("server.admin_token_file: has no effect without server.admin"), "{error}");
}

#[test]
fn a_game_that_replaces_the_address_in_its_config_is_warned() {
    let log_of = |text: &str| {
        let log = tempfile::NamedTempFile::new().unwrap();
        let subscriber = tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).finish();
        let config = Config::parse(text, &Modes::default().with(Arena::<Deathmatch>::default())).unwrap();
        tracing::subscriber::with_default(subscriber, || config.listen_at("127.0.0.1:0".parse().unwrap()));
        std::fs::read_to_string(log).unwrap()
    };
    let warning = "the config's server.listen is not used, since the game's own `listen` address, 127.0.0.1:0, is set";
    assert!(log_of("server.listen = '[::]:7777'\n[room.arena]").contains(warning));
    assert_eq!(log_of("server.listen = '127.0.0.1:0'\n[room.arena]"), "");
    assert_eq!(log_of("[room.arena]"), "");
}

#[test]
fn a_stuck_room_is_listed_as_such_and_cannot_be_ended_or_kicked_from() {
    /// Every tick takes this lock, so the test blocks the room by holding the lock.
    static TICK_LOCK: Mutex<()> = Mutex::new(());

    #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
    struct Blockable {}

    impl Objective for Blockable {
        const NAME: &'static str = "arena";

        fn tick(&mut self, _: &mut World, _: &mut Outbox) -> Phase {
            drop(TICK_LOCK.lock());
            Phase::Playing
        }
    }

    let token = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&token, "0123456789abcdef").unwrap();
    let config =
        format!("[server]\n{LOOPBACK}\nadmin = '127.0.0.1:0'\nadmin_token_file = '{}'", token.path().display());
    let server =
        Server::start(Config::parse(&config, &Modes::default().with(Arena::<Blockable>::default())).unwrap()).unwrap();
    let mut client = join(&server, "ada");
    let tick_guard = TICK_LOCK.lock();
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let url = |path| format!("http://{}{path}", server.admin_address().unwrap());
    let bearer = "Bearer 0123456789abcdef";
    let rooms = || agent.get(url("/rooms")).header("Authorization", bearer).call().unwrap().body_mut().read_to_string();
    assert!((0..100).any(|_| rooms().unwrap() == r#"{"rooms":[],"stuck":["arena/auto-1"]}"#));
    for (path, body) in [("/end", r#"{"room": "arena/auto-1"}"#), ("/kick", r#"{"account": "bob"}"#)] {
        assert_eq!(agent.post(url(path)).header("Authorization", bearer).send(body).unwrap().status(), 503);
    }
    drop(tick_guard);
    assert_eq!(close_code(&mut client), CloseCode::MATCH_OVER);
}
