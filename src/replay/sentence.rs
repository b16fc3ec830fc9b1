//! A verdict in plain words.

use crate::mode::Segment;
use crate::protocol::PlayerId;
use crate::rewind::{Body, Cause, Clamp, Hitboxes, Outcome, Verdict, VoidReason};
use crate::time::{TICK_RATE, Tick, ViewTime};

const MS_PER_TICK: f64 = 1000.0 / TICK_RATE as f64;

/// The names that one segment's verdicts are told with.
#[derive(Clone, Copy)]
pub(crate) struct ShotWording<'a> {
    pub(crate) segment: &'a Segment,
    pub(crate) hitboxes: &'a Hitboxes,
}

impl ShotWording<'_> {
    /// The tick at which the server took the shot.
    pub(crate) fn fired(verdict: &Verdict) -> Tick {
        verdict.flight.map_or(verdict.tick, |flight| flight.launched)
    }

    /// How far back the shooter's client said that its picture was.
    pub(crate) fn claimed_ms(verdict: &Verdict) -> f64 {
        ViewTime::from(ShotWording::fired(verdict)).since(verdict.ruling.claimed.time()) * MS_PER_TICK
    }

    pub(crate) fn account(segment: &Segment, id: PlayerId, tick: Tick) -> String {
        segment.member(id, tick).map_or_else(|| format!("player {id}"), |member| member.account.clone())
    }

    pub(crate) fn name(&self, id: PlayerId, tick: Tick) -> String {
        self.segment.member(id, tick).map_or_else(|| format!("player {id}"), |member| member.name.clone())
    }

    pub(crate) fn part(&self, body: &Body, part: u8) -> &str {
        self.hitboxes.parts(body.stance).get(usize::from(part)).map_or("body", |part| &part.name)
    }

    /// Such as "Ana missed the head of Bo by 3 cm; rewound 142 ms."
    pub(crate) fn sentence(&self, verdict: &Verdict) -> String {
        let (shooter, rewind) = (self.name(verdict.shooter, ShotWording::fired(verdict)), verdict.rewind_ms());
        let claimed = ShotWording::claimed_ms(verdict);
        let clamp = match verdict.ruling.clamp {
            None => String::new(),
            Some(Clamp::Future) => ", as the claimed view was in the future".into(),
            Some(Clamp::Window) => format!(", as the claimed {claimed:.0} ms is past the room's window"),
            Some(Clamp::Latency) => format!(", as the round trip does not explain the claimed {claimed:.0} ms"),
            Some(Clamp::Backwards) => format!(", as the claimed {claimed:.0} ms is before a view already used"),
            Some(Clamp::Stray) => format!(", as the claimed {claimed:.0} ms is unlike the shooter's recent lag"),
        };
        format!("{shooter} {}; rewound {rewind:.0} ms{clamp}.", self.deed(verdict))
    }

    fn deed(&self, verdict: &Verdict) -> String {
        let entity = verdict.entity.map(|hit| {
            let kind = self.hitboxes.kind_name(hit.kind).unwrap_or("entity");
            format!("the {} of {kind} {}", self.part(&hit.body, hit.part), hit.id)
        });
        let player =
            |(body, part)| format!("the {} of {}", self.part(&body, part), self.name(body.id, verdict.view.to()));
        let subject = entity.or(verdict.subject().map(player));
        let distance = verdict.distance().map(length).unwrap_or_default();
        let miss_by = verdict.near_miss.map_or(0.0, |near| near.miss_by);
        match (verdict.outcome, subject) {
            (Outcome::Hit, Some(subject)) if verdict.cause == Cause::Blast => {
                let away = length(verdict.ray_length().unwrap_or_default());
                format!("caught {subject} in a blast {away} away, for {} damage", verdict.damage)
            }
            (Outcome::Hit, Some(subject)) => {
                let cover = if verdict.behind_cover { ", who had reached cover by then," } else { "" };
                format!("hit {subject}{cover} for {} damage at {distance}", verdict.damage)
            }
            (Outcome::Blocked, Some(subject)) if verdict.impact().is_some() => format!("met {subject}, an ally"),
            (Outcome::Blocked, Some(subject)) => format!("was stopped by cover after {distance}, short of {subject}"),
            // Only a projectile's last step is measured, and it may have passed closer on its way.
            (Outcome::Miss, Some(subject)) if verdict.flight.is_some() => {
                format!("missed with a projectile that landed {} from {subject}", length(miss_by))
            }
            (Outcome::Miss, Some(subject)) if miss_by == 0.0 => {
                format!("missed {subject}, which the ray only grazed or started inside")
            }
            (Outcome::Miss, Some(subject)) => format!("missed {subject} by {}", length(miss_by)),
            (Outcome::Void(reason), Some(subject)) => format!("met {subject}, but {}", excuse(reason)),
            (Outcome::Void(reason), None) => format!("fired, but {}", excuse(reason)),
            (_, None) if verdict.flight.is_none() => "missed, with nobody ahead".into(),
            (_, None) if verdict.obstacle.is_none() => "missed with a projectile that ran out of range".into(),
            (_, None) => format!("missed with a projectile that landed after {distance}"),
        }
    }
}

fn excuse(reason: VoidReason) -> &'static str {
    match reason {
        VoidReason::Cooldown => "the weapon had not cooled down",
        VoidReason::Reloading => "the weapon was empty or reloading",
        VoidReason::DeadShooter => "was already dead or gone",
        VoidReason::OldLife => "that life was already over",
        VoidReason::Cover => "the target had been behind cover for too long",
        VoidReason::Expired => "the input came too late to be played",
        VoidReason::MatchOver => "no match was being played",
        VoidReason::Switching => "the weapon was still being drawn",
        VoidReason::Other | VoidReason::Refused => "a rule of the game refused the shot",
    }
}

fn length(metres: f32) -> String {
    match metres {
        ..0.0005 => "less than 1 mm".into(),
        ..0.0095 => format!("{:.0} mm", metres * 1000.0),
        ..0.995 => format!("{:.0} cm", metres * 100.0),
        _ => format!("{metres:.1} m"),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::geometry::{Ray, Shape};
    use crate::mode::Member;
    use crate::rewind::{Flight, Hitbox, Impact, NearMiss, ViewPolicy};
    use crate::time::View;

    /// A shot at tick 100, on a path of 100 ms, that claims a view `ticks` earlier.
    fn shot(ticks: f32) -> Verdict {
        let claimed = View::at(ViewTime::from(Tick(100)).shifted(-ticks));
        let ruling = ViewPolicy::default().rule(claimed, Tick(100), Duration::from_millis(100), ViewTime::default());
        Verdict::new(Tick(100), PlayerId(0), 100, ruling, Ray { origin: [0.0; 3], direction: [1.0, 0.0, 0.0] })
    }

    #[test]
    fn each_kind_of_verdict_is_told_in_plain_words() {
        let mut bytes = Vec::new();
        for (id, name) in [(0, "Ana"), (1, "Bo")] {
            Member { id: PlayerId(id), name: name.into(), ..Member::default() }.put(&mut bytes);
        }
        Segment::put_tick(&mut bytes, 100, &[]);
        let head = Hitbox::new("head", Shape::Capsule { a: [0.0; 3], b: [0.0; 3], radius: 0.2 });
        let wording =
            ShotWording { segment: &Segment::decode(bytes).unwrap(), hitboxes: &Hitboxes::new(vec![vec![head]]) };

        let body = Body { id: PlayerId(1), ..Body::default() };
        let near = Verdict { near_miss: Some(NearMiss { body, part: 0, miss_by: 0.03 }), ..shot(8.5) };
        let met = Verdict { target: Some(Impact { body, part: 0, distance: 12.0 }), ..shot(6.0) };
        let flight = Some(Flight { launched: Tick(100), muzzle: [0.0; 3], metres: 20.0 });
        let cases = [
            (near, "missed the head of Bo by 3 cm; rewound 142 ms"),
            (
                Verdict { outcome: Outcome::Blocked, obstacle: Some(4.0), ..near },
                "was stopped by cover after 4.0 m, short of the head of Bo; rewound 142 ms",
            ),
            (
                Verdict { outcome: Outcome::Hit, damage: 40, behind_cover: true, ..met },
                "hit the head of Bo, who had reached cover by then, for 40 damage at 12.0 m; rewound 100 ms",
            ),
            (Verdict { outcome: Outcome::Blocked, ..met }, "met the head of Bo, an ally; rewound 100 ms"),
            (
                Verdict { outcome: Outcome::Void(VoidReason::OldLife), ..met },
                "met the head of Bo, but that life was already over; rewound 100 ms",
            ),
            (
                Verdict { flight, obstacle: Some(0.5), ..shot(6.0) },
                "missed with a projectile that landed after 20.5 m; rewound 100 ms",
            ),
            (
                shot(24.0),
                "missed, with nobody ahead; rewound 300 ms, as the round trip does not explain the claimed 400 ms",
            ),
        ];
        for (verdict, words) in cases {
            assert_eq!(wording.sentence(&verdict), format!("Ana {words}."));
        }
    }
}
