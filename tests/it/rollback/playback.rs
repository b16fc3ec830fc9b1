//! Tests that a recorded relay match plays back through the game's own code, and shows where a desync began.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tickback::bots::{Script, Sim};
use tickback::config::Config;
use tickback::duel::{Duel, Input};
use tickback::playback;
use tickback::protocol::PlayerId;
use tickback::rollback::{Frame, Game, Playback, Request};

use super::{fighter, script};

const ONE_SHORT_MATCH: &str = "[room.duel]\nmode = 'relay'\nrematch = false\ngame = { rounds_to_win = 1, round_s = 8 }";

/// Records one relayed duel into `folder`, in which the second player has `extra_keys`. Returns the recording's path.
fn record(folder: &Path, extra_keys: &str) -> PathBuf {
    let modes = tickback::cli::built_in();
    let text = script(14, &[fighter("ada", 40, 0.02, ""), fighter("bob", 90, 0.05, extra_keys)]);
    Sim::new(Config::parse(ONE_SHORT_MATCH, &modes).unwrap())
        .record(folder)
        .run(&Script::parse(&text, &modes).unwrap())
        .unwrap();
    std::fs::read_dir(folder).unwrap().next().unwrap().unwrap().path()
}

/// Returns what `tickback replay` prints for `recording` with these further `arguments`.
fn replay(recording: &Path, arguments: &[&str]) -> String {
    let output =
        Command::new(env!("CARGO_BIN_EXE_tickback")).arg("replay").arg(recording).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Carries out the requests of `playback` on `game`, and returns how many frames were confirmed.
fn serve(playback: &mut Playback, game: &mut Option<Duel>) -> usize {
    let mut frames = 0;
    while let Some(request) = playback.next_request() {
        match request {
            Request::Start { seed, players, .. } => {
                *game = Some(Duel::new(&playback.recorded().settings().unwrap(), players, seed))
            }
            Request::Advance { inputs, .. } => {
                let inputs = Vec::from_iter(inputs.iter().map(|input| input.map(|raw| Input(raw.number() as u8))));
                game.as_mut().unwrap().step(&inputs);
            }
            Request::Save => playback.save(&[]),
            Request::Confirmed { .. } => frames += 1,
            _ => {}
        }
    }
    frames
}

#[test]
fn a_relayed_match_plays_back_to_its_recorded_result_and_can_be_rewound() {
    let folder = tempfile::tempdir().unwrap();
    let path = record(folder.path(), "");
    let recorded = playback::open(&path).unwrap();
    let mut hashes = Vec::new();
    let last: Duel = recorded.play(|frame| hashes.push(Game::state_hash(frame.game))).unwrap();
    let report: Value = replay(&path, &["--json"]).parse().unwrap();
    let scores = [0, 1].map(|seat| report["result"]["players"][seat]["score"].as_i64().unwrap() as i32);
    assert!(recorded.is_complete() && last.is_over() && recorded.desync().is_none());
    assert_eq!([0, 1].map(|seat| last.score(PlayerId(seat))), scores);

    let mut playback = Playback::new(recorded);
    let mut game = None;
    for (frame, played_frames) in [(300, 300), (301, 1), (250, 250)] {
        playback.seek(Frame(frame));
        assert_eq!(serve(&mut playback, &mut game), played_frames);
        assert_eq!(game.as_ref().unwrap().state_hash(), hashes[frame as usize - 1]);
    }
}

#[test]
fn both_states_of_a_desync_are_recorded_and_the_honest_one_is_what_playback_reaches() {
    let folder = tempfile::tempdir().unwrap();
    let path = record(folder.path(), "at = [{ time_s = 4, cheat = 'desync' }]");
    let recorded = playback::open(&path).unwrap();
    let report = recorded.desync().unwrap();
    let mut true_state = Vec::new();
    let keep_state = |frame: tickback::rollback::Confirmed<'_, Duel>| {
        if frame.frame == report.frame {
            true_state = postcard::to_stdvec(frame.game).unwrap();
        }
    };
    recorded.play(keep_state).unwrap();
    assert_eq!(report.states.iter().filter(|state| state.bytes == true_state).count(), 1);
    // The cheat simulated one frame too many.
    assert!(report.differing_field::<Duel>().unwrap().starts_with("frames_left is "));
    assert!(replay(&path, &[]).contains(&format!("first differ at byte {}", report.first_difference().unwrap())));

    let exported = folder.path().join("match.json");
    replay(&path, &["--export", exported.to_str().unwrap()]);
    let exported: Value = std::fs::read_to_string(exported).unwrap().parse().unwrap();
    assert_eq!(exported["inputs"].as_array().unwrap().len(), recorded.last_frame().0 as usize);
    assert_eq!((&exported["desync"]["frame"], &exported["seed"]), (&report.frame.0.into(), &recorded.seed().into()));
}

#[test]
fn stored_recordings_play_back_and_a_cut_one_plays_as_far_as_it_is_whole() {
    let fixture = |name: &str| Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    for name in ["duel-v1.mcap", "c5fa5b2/relay.mcap"] {
        let whole = playback::open(fixture(name)).unwrap();
        assert!(whole.is_complete() && whole.play::<Duel>(|_| {}).is_ok(), "{name}");
        let bytes = std::fs::read(fixture(name)).unwrap();
        let cut = playback::read(std::io::Cursor::new(&bytes[..bytes.len() / 2])).unwrap();
        assert!(!cut.is_complete() && Frame(0) < cut.last_frame() && cut.last_frame() < whole.last_frame(), "{name}");
    }
    let refusal = playback::open(fixture("arena-v2.mcap")).unwrap_err().to_string();
    assert!(refusal.ends_with("its mode is \"arena\", which is not a rollback game"), "{refusal}");
}
