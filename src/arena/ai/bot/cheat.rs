//! The cheats that a bot can try, and the lies that each cheat tells.
//!
//! A bot script (the TOML file that directs test bots) names a cheat in order to test the server's defences, and
//! `InputForger` then writes the dishonest inputs. Most cheats attack lag compensation by lying about their *view*,
//! which is the moment that the player claims to have had on screen. The server's *allowance* is how much older than
//! the round-trip time a view may be. A *lag switch* holds inputs back and then sends them together. `docs/arena.md`
//! says how far each cheat is stopped.

use crate::time::Tick;

/// The age of a `Backtrack` shot, which is one tick inside the 200 ms that the Source engine allows.
const BACKTRACK_TICKS: f32 = 11.0;
/// A view this far ahead is in the future at any latency that the server's rewind window covers.
const FUTURE_TICKS: f32 = 40.0;
/// A delay that exceeds any default allowance, so that the server's limit decides the result.
const STALL_TICKS: f32 = 25.0;
/// Roughly the part of the allowance that an honest client on a clean connection leaves unused.
const SPARE_ALLOWANCE_TICKS: f32 = 8.0;
/// The number of inputs in seven steps out of cover, three rifle shots, and seven steps back.
const PEEK_INPUTS: u64 = 27;
/// The number of inputs in five rifle shots.
const BURST_INPUTS: u64 = 25;

/// A cheat that sends dishonest inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cheat {
    /// Claims an old view for its shots alone, and aims at where the target was then.
    Backtrack,
    /// Claims a view for its shots that has not happened yet.
    Future,
    /// Sends inputs faster than the clock, with walk vectors that are too long.
    Speed,
    /// Fires in every input, whether or not the weapon is ready.
    RapidFire,
    /// Keeps all of its views far in the past.
    Stall,
    /// Claims very old views in ordinary inputs, so as to be free to claim a choice of newer views for its shots.
    StaleView,
    /// Switches all of its views back and forth between honest and old.
    Sawtooth,
    /// Periodically freezes its acknowledgements and its view, as if snapshots were being lost.
    FakeLoss,
    /// Claims a view that interpolates across the longest span allowed, to hit a player who has since crouched, stood
    /// up or died.
    Stretch,
    /// Acknowledges snapshots late, so as to make its old views look honest.
    DelayAcks,
    /// Uses a lag switch to step out of cover, fire and step back, in inputs that all arrive together.
    Peek,
    /// Uses a lag switch to land several shots at once, each with the newest view.
    Burst,
    /// Holds back a few inputs from each shot onwards, as a client that has hitched would.
    HoldBack,
    /// Does what `Speed` does, presses dash in every other input, and claims a different class in each input.
    Abilities,
}

/// The number of ticks by which a cheat makes each of its claims older than the truth.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Backdating {
    /// The backdating of the view in every input.
    pub(crate) input_view_ticks: f32,
    /// The backdating of a shot's own view. A negative value claims a view in the future.
    pub(crate) shot_view_ticks: f32,
    /// The backdating of the newest snapshot that the cheat acknowledges.
    pub(crate) acknowledgement_ticks: u64,
}

impl Cheat {
    /// The name of the cheat that aims through walls at any enemy that the server sends. A wallhack sends honest
    /// inputs, so it is not a variant of `Cheat`.
    pub(crate) const WALLHACK: &str = "wallhack";
    /// The names that a bot script can use: those of the variants in their order, and then the wallhack.
    pub(crate) const NAMES: [&str; 15] = [
        "backtrack",
        "future",
        "speed",
        "rapid_fire",
        "stall",
        "stale_view",
        "sawtooth",
        "fake_loss",
        "stretch",
        "delay_acks",
        "peek",
        "burst",
        "hold_back",
        "abilities",
        Cheat::WALLHACK,
    ];

    /// Returns the cheat that a script calls `name`. Returns `None` for the wallhack and for any unknown name.
    pub(crate) fn from_name(name: &str) -> Option<Cheat> {
        use Cheat::*;
        let all = [
            Backtrack, Future, Speed, RapidFire, Stall, StaleView, Sawtooth, FakeLoss, Stretch, DelayAcks, Peek, Burst,
            HoldBack, Abilities,
        ];
        all.into_iter().zip(Cheat::NAMES).find(|&(_, known)| known == name).map(|(cheat, _)| cheat)
    }

    /// Returns how much this cheat backdates its claims in the input for `tick`.
    ///
    /// Some cheats alternate between the oldest view that they can get and the newest view, to have the use of both.
    pub(crate) fn backdating(self, tick: Tick) -> Backdating {
        let all_views =
            |ticks: f32| Backdating { input_view_ticks: ticks, shot_view_ticks: ticks, acknowledgement_ticks: 0 };
        match self {
            Cheat::Backtrack => Backdating { shot_view_ticks: BACKTRACK_TICKS, ..Backdating::default() },
            Cheat::Future => Backdating { shot_view_ticks: -FUTURE_TICKS, ..Backdating::default() },
            Cheat::Stall => all_views(STALL_TICKS),
            Cheat::DelayAcks => Backdating { acknowledgement_ticks: STALL_TICKS as u64, ..all_views(STALL_TICKS) },
            Cheat::StaleView => {
                // The shots alternate between an old view and the newest view, about every 12 ticks.
                let shot_view_ticks = if tick.0 % 23 < 12 { SPARE_ALLOWANCE_TICKS } else { 0.0 };
                Backdating { shot_view_ticks, ..all_views(STALL_TICKS) }
            }
            // Each phase lasts long enough for the server's estimate of the lag to follow at its fastest rate.
            Cheat::Sawtooth => all_views(if tick.0 % 37 < 19 { SPARE_ALLOWANCE_TICKS } else { 0.0 }),
            // The fake loss fills the last 12 ticks of every 61. The acknowledgements freeze first. The view freezes 3
            // ticks later, when it reaches the last acknowledged snapshot, just as it would in a run of lost snapshots.
            Cheat::FakeLoss => {
                let frozen_ticks = (tick.0 % 61).saturating_sub(48);
                Backdating { acknowledgement_ticks: frozen_ticks, ..all_views(frozen_ticks.saturating_sub(3) as f32) }
            }
            Cheat::Speed
            | Cheat::RapidFire
            | Cheat::Stretch
            | Cheat::Peek
            | Cheat::Burst
            | Cheat::HoldBack
            | Cheat::Abilities => Backdating::default(),
        }
    }

    /// Returns how many inputs this cheat's lag switch holds back, or 0 if the cheat has no lag switch. The count
    /// starts at the first step of a walk for `Peek`, and otherwise at the first shot of a volley.
    pub(crate) fn held_input_count(self) -> u64 {
        match self {
            Cheat::Peek => PEEK_INPUTS,
            Cheat::Burst => BURST_INPUTS,
            Cheat::HoldBack => SPARE_ALLOWANCE_TICKS as u64 + 1,
            _ => 0,
        }
    }
}
