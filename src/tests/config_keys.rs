//! Tests that each key of a config either takes effect or is refused.
//!
//! The tests cover how a rotation's entries merge with their room, keys that other keys make ineffective, and a game's
//! settings that clash with built-in keys.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::arena::{Arena, Objective};
use crate::cli::built_in;
use crate::config::Config;
use crate::rollback::{Game, Refereed};

/// Parses `text` as a config for the built-in modes, and panics if it is refused.
fn config(text: &str) -> Config {
    Config::parse(text, &built_in()).unwrap_or_else(|error| panic!("{error}, in:\n{text}"))
}

/// Returns the arena's settings, as clients receive them, for each map of a room that has the TOML `keys`.
fn settings(keys: &str) -> Vec<Value> {
    let config = config(&format!("[room.arena]\n{keys}"));
    let rules = config.kinds[0].blueprints().map(|it| serde_json::from_str::<Value>(&it.rules_json).unwrap());
    rules.map(|mut rules| rules["settings"].take()).collect()
}

#[test]
fn a_visibility_table_turns_visibility_on_unless_it_says_otherwise() {
    for (keys, is_on) in [
        ("", false),
        ("[room.arena.visibility]", true),
        ("[room.arena.visibility]\nearshot = 5", true),
        ("[room.arena.visibility]\nearshot = 5\nenabled = false", false),
    ] {
        assert_eq!(settings(keys)[0]["visibility"]["enabled"] == true, is_on, "{keys}");
    }
}

#[test]
fn a_rotation_entrys_tables_merge_key_by_key_and_false_removes_a_value() {
    let maps = settings(
        "time_limit_s = 60
        score_limit = 5
        visibility = { enabled = true, linger_ms = 100 }
        movement = { speed = 8, dash = { speed = 30 } }
        class = { scout = { health = 80 }, heavy = { health = 150, armour = 50 } }
        node.medkit = { kind = 'pickup', at = [0, 1, 0], health = 10 }
        weapon = [{ name = 'rifle' }, { name = 'knife' }]
        rotation = [
            { visibility = { earshot = 6 }, movement.dash.cooldown_ms = 500, class.heavy.health = 200 },
            { visibility = false, score_limit = false, node.medkit = false, weapon = [{ name = 'bow' }] },
        ]",
    );
    let at = |map: usize, paths: &[&str]| Value::from_iter(paths.iter().map(|it| maps[map].pointer(it).cloned()));
    assert_eq!(
        at(0, &["/visibility/enabled", "/visibility/linger_ms", "/visibility/earshot"]),
        json!([true, 100, 6.0])
    );
    assert_eq!(
        at(0, &["/movement/speed", "/movement/dash/speed", "/movement/dash/cooldown_ms"]),
        json!([8.0, 30.0, 500])
    );
    assert_eq!(at(0, &["/class/scout/health", "/class/heavy/health", "/class/heavy/armour"]), json!([80, 200, 50]));
    assert!(maps[0]["class"].as_object().unwrap().keys().eq(["scout", "heavy"]));
    assert_eq!(
        at(1, &["/visibility/enabled", "/score_limit", "/node", "/weapon/0/name", "/weapon/1"]),
        json!([false, null, {}, "bow", null])
    );
}

#[test]
fn an_error_in_a_merged_table_names_the_line_that_the_value_came_from() {
    let error = |room: &str, entry: &str| {
        let text = format!("[room.a]\nmovement = {{ {room} }}\n[[room.a.rotation]]\nmovement = {{ {entry} }}");
        Config::parse(&text, &built_in()).err().unwrap().to_string()
    };
    assert!(error("speed = -1", "gravity = 9").starts_with("config:2: room.a.movement.speed: "));
    assert!(error("speed = 5", "gravity = -9").starts_with("config:4: room.a.rotation.0.movement.gravity: "));
}

#[test]
fn a_rotation_that_may_never_move_on_is_warned_of() {
    let warnings = |keys: &str| {
        let config = config(&format!("[room.a]\n{keys}"));
        Vec::from_iter(config.kinds[0].blueprints().map(|it| it.warnings.join("").contains("`time_limit_s`")))
    };
    assert_eq!(warnings("rotation = [{}, { score_limit = 5 }, { time_limit_s = 60 }]"), [true, false, false]);
    assert_eq!(warnings("mode = 'duel'\nrotation = [{}, { health = 50 }]"), [false, false]);
    assert_eq!(warnings(""), [false]);
}

#[test]
fn a_room_that_is_named_after_a_mode_plays_that_mode() {
    let config = config("[room.ctf]\n[room.duel]\n[room.relay]\n[room.other]");
    assert!(config.kinds.iter().map(|kind| kind.mode.name()).eq(["ctf", "duel", "relay", "arena"]));
}

#[test]
fn weapons_with_no_name_get_names_that_no_other_has() {
    let names = |weapons: &str| {
        let settings = settings(&format!("weapon = {weapons}")).remove(0);
        Value::from_iter(settings["weapon"].as_array().unwrap().iter().map(|weapon| weapon["name"].clone()))
    };
    assert_eq!(names("[{}, {}, { name = 'bow' }, {}]"), json!(["rifle", "rifle-2", "bow", "rifle-3"]));
    assert_eq!(names("[{}, { name = 'rifle' }, { name = 'rifle-2' }]"), json!(["rifle-3", "rifle", "rifle-2"]));
}

#[test]
fn a_key_that_would_have_no_effect_is_refused_by_name() {
    let door = "[room.a.node.n]\nkind = 'door'\nmin = [0, 0, 0]\nmax = [1, 1, 1]\ntravel = [0, 2, 0]";
    let pickup = "[room.a.node.n]\nkind = 'pickup'\nat = [0, 1, 0]";
    let mut accepted = Vec::new();
    for (text, key) in [
        ("[webhook]\nsecret_file = 'a'", "webhook.secret_file"),
        ("[webhook]\nattempts = 5", "webhook.attempts"),
        (
            "tls = { cert = 'a', key = 'b' }\nweb = { origins = ['*'], use_tls_cert = true, renew_s = 60 }",
            "web.renew_s",
        ),
        ("[room.a]\nrematch = false\nintermission_s = 9", "intermission_s"),
        ("[room.a]\nchat_per_minute = 5", "chat_per_minute"),
        ("[room.a]\nbot_reaction_ms = 5", "bot_reaction_ms"),
        ("[room.duel]\nfill_with_bots = 2\nbot_aim_error_degrees = 5", "fill_with_bots"),
        ("[room.a]\nmap = 'a.glb'\nrotation = [{ map = false }]", "a.map"),
        ("[room.a]\nfriendly_fire = true", "friendly_fire"),
        ("[room.a]\nmax_entities = 5", "max_entities"),
        ("[room.a]\nmode = 'ctf'\nmax_entities = 50", "max_entities"),
        ("[room.a]\nmode = 'ctf'\nteams = 0", "teams"),
        ("[room.a]\nweapon = [{ name = 'bow' }, { name = 'bow' }]", "weapon.1.name"),
        ("[room.a]\nweapon = [{ cooldown_ms = 100, shots_per_minute = 60 }]", "weapon.0.shots_per_minute"),
        ("[room.a]\nweapon = [{ reload_ms = 100 }]", "weapon.0.reload_ms"),
        ("[room.a]\nweapon = [{ magazine = 5, reserve = 0, reload_ms = 100 }]", "weapon.0.reload_ms"),
        ("[room.a]\nweapon = [{ bloom.max_degrees = 2 }]", "weapon.0.bloom.max_degrees"),
        ("[room.a]\nweapon = [{ sights.recoil_share = 0.5 }]", "weapon.0.sights.recoil_share"),
        ("[room.a]\nmap_shapes = true\nrotation = [{ health = 5 }]", "a.map_shapes"),
        (
            "[room.a]\nmovement.air_jumps = 1\nrotation = [{ movement.gravity = 0 }, { movement.air_jumps = 2 }]",
            "a.movement.air_jumps",
        ),
        ("[room.a]\nmovement = { gravity = 0, air_jumps = 1 }", "movement.air_jumps"),
        ("[room.a]\nclass.b.movement = { gravity = 0, jump_speed = 9 }", "class.b.movement.jump_speed"),
        ("[room.a]\nrotation = [{}, { weapon = [{ reload_ms = 100 }] }]", "rotation.1.weapon.0.reload_ms"),
        (&format!("{door}\ndelay_ms = 5"), "node.n.delay_ms"),
        (&format!("{door}\nreach = 5"), "node.n.reach"),
        (&format!("{door}\ntrigger = 'player'\nphase_ms = 5"), "node.n.phase_ms"),
        (&format!("{pickup}\nweapon = 'rifle'\nup_to = 5"), "node.n.up_to"),
        (&format!("{pickup}\nhealth = 5\nammo_for = 'rifle'"), "node.n.ammo_for"),
        (&format!("{pickup}\nhealth = 5\nmin = [0, 0, 0]\nmax = [1, 1, 1]"), "node.n.min"),
    ] {
        match Config::parse(text, &built_in()) {
            Err(error) if error.to_string().contains(&format!("{key}: ")) => {}
            other => accepted.push((key, other.err())),
        }
    }
    assert_eq!(accepted, []);
}

#[test]
fn a_rooms_key_needs_to_take_effect_on_only_one_map_of_its_rotation() {
    let maps = settings("movement = { jump_speed = 8, air_jumps = 1 }\nrotation = [{ movement.gravity = 0 }, {}]");
    assert_eq!(json!([maps[0]["movement"]["gravity"], maps[1]["movement"]["jump_speed"]]), json!([0.0, 8.0]));
}

#[test]
fn a_key_that_a_flag_could_have_given_an_effect_is_refused_as_the_server_starts() {
    for key in ["web.renew_s", "record.max_mb"] {
        let config = config(&format!("server.listen = '127.0.0.1:0'\n{key} = 60"));
        let error = crate::server::Server::start(config).err().unwrap().to_string();
        assert!(error.contains(&format!("{key}: has no effect without")), "{error}");
    }
}

#[test]
fn a_feature_that_is_explicitly_switched_off_may_keep_its_keys() {
    let config = config(
        "[room.a]
        chat = false
        chat_per_minute = 5
        fill_with_bots = 0
        bot_reaction_ms = 100
        friendly_fire = false
        movement = { gravity = 0, jump_speed = 0, air_jumps = 1 }
        class.walker.movement.gravity = 20",
    );
    assert_eq!((config.kinds[0].chat_per_minute, config.kinds[0].bot_fill.players), (None, 0));
}

/// An objective with no rules, whose settings are `T`.
#[derive(Clone, Serialize, Deserialize)]
struct Rules<T>(T);

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Objective for Rules<T> {
    const NAME: &'static str = "rules";
}

#[test]
fn a_games_setting_that_has_the_name_of_a_built_in_key_is_an_error_that_names_the_clash() {
    macro_rules! refusal {
        ($field:ident, $keys:expr) => {{
            #[derive(Clone, Default, Serialize, Deserialize)]
            #[serde(default)]
            struct Settings {
                $field: f32,
            }
            let modes = built_in().with(Arena::<Rules<Settings>>::default());
            Config::parse(&format!("[room.rules]\n{}", $keys), &modes).err().map(|error| error.to_string())
        }};
    }
    let clash = |key: &str, owner: &str| {
        let problem = format!("the game's settings have a field `{key}`, which is already a key of {owner}");
        Some(format!("config:1: room.rules.mode: {problem}; rename the field"))
    };
    assert_eq!(refusal!(visibility, "visibility = { earshot = 5 }"), clash("visibility", "the arena"));
    assert_eq!(refusal!(class, "class = 'first'"), clash("class", "the arena"));
    assert_eq!(refusal!(armour, "armour = 5"), clash("armour", "the arena"));
    assert_eq!(refusal!(health, "health = 5"), clash("health", "the arena"));
    assert_eq!(refusal!(chat, ""), clash("chat", "every room"));
    assert_eq!(refusal!(wait_s, ""), clash("wait_s", "every room"));
    assert_eq!(refusal!(fog, "fog = 5"), None);
}

#[test]
fn a_rollback_games_setting_cannot_also_be_the_rollback_window() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Parry {
        window: u32,
    }

    impl Game for Parry {
        type Input = ();
        type Settings = Parry;

        fn new(settings: &Parry, _: usize, _: u64) -> Parry {
            settings.clone()
        }

        fn step(&mut self, _: &[Option<()>]) {}
    }

    let modes = built_in().with(Refereed::<Parry>::new("parry"));
    let error = Config::parse("[room.parry]\nwindow = 3", &modes).err().unwrap().to_string();
    assert!(error.contains("`window`, which is already a key of every rollback room"), "{error}");
}
