//! What each cheat lies about. `docs/arena.md` says what each one gains.

use crate::time::Tick;

/// One tick inside the 200 ms that the Source engine allows.
const BACKTRACK_TICKS: f32 = 11.0;
/// Far enough that the view is in the future on any path that the window covers.
const FUTURE_TICKS: f32 = 40.0;
/// More than any default allowance, so that the server's bound is what decides.
const STALL_TICKS: f32 = 25.0;
/// About what an honest client on a clean path leaves unused of the allowance.
const SPARE_TICKS: f32 = 8.0;
/// Seven steps out of cover, three rifle shots, and seven steps back.
const PEEK_INPUTS: u64 = 27;
/// Five rifle shots.
const BURST_INPUTS: u64 = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cheat {
    Backtrack,
    Future,
    Speed,
    RapidFire,
    Stall,
    StaleView,
    Sawtooth,
    FakeLoss,
    Stretch,
    DelayAcks,
    Peek,
    Burst,
    HoldBack,
    Abilities,
}

/// How many ticks older than the truth a cheat makes each thing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Backdating {
    pub(crate) view: f32,
    pub(crate) shot: f32,
    pub(crate) acknowledgement: u64,
}

impl Cheat {
    /// It tells no lie, so it is not one of these: it aims at whatever it is sent.
    pub(crate) const WALLHACK: &str = "wallhack";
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

    pub(crate) fn named(name: &str) -> Option<Cheat> {
        use Cheat::*;
        let all = [
            Backtrack, Future, Speed, RapidFire, Stall, StaleView, Sawtooth, FakeLoss, Stretch, DelayAcks, Peek, Burst,
            HoldBack, Abilities,
        ];
        all.into_iter().zip(Cheat::NAMES).find(|&(_, known)| known == name).map(|(cheat, _)| cheat)
    }

    /// The backtrackers switch between the oldest picture that they can get and the newest, to have the use of both.
    pub(crate) fn backdating(self, tick: Tick) -> Backdating {
        let all_views = |ticks: f32| Backdating { view: ticks, shot: ticks, acknowledgement: 0 };
        match self {
            Cheat::Backtrack => Backdating { shot: BACKTRACK_TICKS, ..Backdating::default() },
            Cheat::Future => Backdating { shot: -FUTURE_TICKS, ..Backdating::default() },
            Cheat::Stall => all_views(STALL_TICKS),
            Cheat::DelayAcks => Backdating { acknowledgement: STALL_TICKS as u64, ..all_views(STALL_TICKS) },
            Cheat::StaleView => {
                Backdating { shot: if tick.0 % 23 < 12 { SPARE_TICKS } else { 0.0 }, ..all_views(STALL_TICKS) }
            }
            // It leans on each side for long enough to have the server follow at its fastest.
            Cheat::Sawtooth => all_views(if tick.0 % 37 < 19 { SPARE_TICKS } else { 0.0 }),
            // Its acknowledgements freeze, and then its view at the last of them, just as in a run of lost snapshots.
            Cheat::FakeLoss => {
                let frozen = (tick.0 % 61).saturating_sub(48);
                Backdating { acknowledgement: frozen, ..all_views(frozen.saturating_sub(3) as f32) }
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

    /// How many inputs a lag switch holds back, from the first step of a walk or the first shot of a volley.
    pub(crate) fn withholds(self) -> u64 {
        match self {
            Cheat::Peek => PEEK_INPUTS,
            Cheat::Burst => BURST_INPUTS,
            Cheat::HoldBack => SPARE_TICKS as u64 + 1,
            _ => 0,
        }
    }
}
