//! A verdict in plain words.

use super::facts::{self, MS_PER_TICK, Miss};
use crate::mode::Segment;
use crate::protocol::PlayerId;
use crate::rewind::{Body, Cause, Clamp, Hitboxes, Outcome, Verdict, VoidReason};
use crate::time::{Tick, View};

/// The names that one segment's verdicts are told with.
#[derive(Clone, Copy)]
pub(crate) struct ShotWording<'a> {
    pub(crate) segment: &'a Segment,
    pub(crate) hitboxes: &'a Hitboxes,
    /// How the life ended that a verdict came too late for, if that is known.
    pub(crate) ending: Option<&'a Ending>,
}

/// A death in words.
pub(crate) struct Ending {
    pub(crate) victim: PlayerId,
    pub(crate) tick: Tick,
    /// Such as "Cy had killed it".
    pub(crate) words: String,
}

impl ShotWording<'_> {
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
        self.framed(verdict, &self.deed(verdict))
    }

    /// The same for all the verdicts of one shot, which is known by `lead`.
    pub(crate) fn shot_sentence(&self, shot: &[Verdict], lead: &Verdict) -> String {
        let (pellets, hits) = facts::pellets(shot);
        let is_told = |it: &Verdict| pellets == 1 && it == lead;
        let mut harms: Vec<(String, u32)> = Vec::new();
        for hit in shot.iter().filter(|it| it.outcome == Outcome::Hit && !is_told(it)) {
            let victim = if hit.is_own_blast() { "itself".into() } else { self.whom(hit).unwrap_or_default() };
            match harms.iter_mut().find(|(other, _)| *other == victim) {
                Some((_, sum)) => *sum = sum.saturating_add(hit.damage),
                None => harms.push((victim, hit.damage)),
            }
        }
        let harms = Vec::from_iter(harms.iter().map(|(victim, sum)| format!("{sum} damage to {victim}"))).join(" and ");
        let also = if harms.is_empty() { String::new() } else { format!(", and did {harms}") };
        let deed = match lead.outcome {
            _ if pellets == 1 => format!("{}{also}", self.deed(lead)),
            Outcome::Void(_) if lead.impact().is_none() => self.deed(lead),
            _ if hits > 0 => format!("hit with {hits} of {pellets} pellets, for {harms}"),
            _ => format!("hit with 0 of {pellets} pellets, and with the nearest {}{also}", self.deed(lead)),
        };
        self.framed(lead, &deed)
    }

    /// The player or entity that it met, or most nearly met.
    pub(crate) fn whom(&self, verdict: &Verdict) -> Option<String> {
        let entity =
            verdict.entity.map(|hit| format!("{} {}", self.hitboxes.kind_name(hit.kind).unwrap_or("entity"), hit.id));
        entity.or(verdict.subject().map(|(body, _)| self.name(body.id, verdict.subject_view().to())))
    }

    fn framed(&self, verdict: &Verdict, deed: &str) -> String {
        let (shooter, rewind) = (self.name(verdict.shooter, facts::fired(verdict)), verdict.rewind_ms());
        let claimed = facts::claimed_ms(verdict);
        let clamp = match verdict.ruling.clamp {
            None => String::new(),
            Some(Clamp::Future) => ", as the claimed view was in the future".into(),
            Some(Clamp::Window) => format!(", as the claimed {claimed:.0} ms is past the room's window"),
            Some(Clamp::Latency) => format!(", as the round trip does not explain the claimed {claimed:.0} ms"),
            Some(Clamp::Backwards) => format!(", as the claimed {claimed:.0} ms is before a view already used"),
            Some(Clamp::Stray) => format!(", as the claimed {claimed:.0} ms is unlike the shooter's recent lag"),
        };
        format!("{shooter} {deed}; rewound {rewind:.0} ms{clamp}.")
    }

    /// What follows the shooter's name.
    pub(crate) fn deed(&self, verdict: &Verdict) -> String {
        let subject = verdict
            .subject_or_entity()
            .zip(self.whom(verdict))
            .map(|((body, part), whom)| format!("the {} of {whom}", self.part(&body, part)));
        let distance = verdict.distance().map(length).unwrap_or_default();
        let (damage, away) = (verdict.damage, length(verdict.ray_length().unwrap_or_default()));
        let cover = if verdict.behind_cover { ", who had reached cover by then," } else { "" };
        match (verdict.outcome, subject) {
            (Outcome::Hit, _) if verdict.is_own_blast() => {
                format!("was caught in its own blast {away} away, for {damage} damage")
            }
            (Outcome::Hit, Some(subject)) => match verdict.cause {
                Cause::Blast => format!("caught {subject}{cover} in a blast {away} away, for {damage} damage"),
                Cause::Swing => format!("struck {subject}{cover} with a swing, for {damage} damage at {distance}"),
                _ => format!("hit {subject}{cover} for {damage} damage at {distance}{}", flown(verdict, verdict.view)),
            },
            (Outcome::Blocked, Some(subject)) if verdict.impact().is_some() => {
                format!("met {subject}, an ally, and did no harm")
            }
            (Outcome::Blocked, Some(subject)) => {
                format!("was stopped by {} after {distance}, short of {subject}", obstacle(verdict))
            }
            (Outcome::Void(reason), Some(subject)) => {
                let verb = if verdict.cause == Cause::Blast { "reached with a blast" } else { "met" };
                format!("{verb} {subject}, but {}{}", excuse(reason), self.how_it_ended(verdict))
            }
            (Outcome::Void(reason), None) if verdict.cause == Cause::Swing => format!("swung, but {}", excuse(reason)),
            (Outcome::Void(reason), None) => format!("fired, but {}", excuse(reason)),
            (_, Some(subject)) => near_miss(verdict, &subject),
            (_, None) if verdict.cause == Cause::Swing => "swung, with no enemy ahead".into(),
            (_, None) if verdict.flight.is_some() => format!("missed with a projectile that {}", landing(verdict)),
            (_, None) => "missed, with no enemy ahead".into(),
        }
    }

    fn how_it_ended(&self, verdict: &Verdict) -> String {
        let is_too_late = verdict.outcome == Outcome::Void(VoidReason::OldLife);
        let is_of = |ending: &&Ending| is_too_late && verdict.target.is_some_and(|hit| hit.body.id == ending.victim);
        let ago = |ending: &Ending| verdict.tick.since(ending.tick) as f64 * MS_PER_TICK;
        self.ending.filter(is_of).map(|it| format!(": {} {:.0} ms earlier", it.words, ago(it))).unwrap_or_default()
    }
}

fn near_miss(verdict: &Verdict, subject: &str) -> String {
    let gap = length(verdict.near_miss.map_or(0.0, |near| near.miss_by));
    let short = length(verdict.short_by.unwrap_or_default());
    match Miss::of(verdict) {
        Miss::Short if verdict.cause == Cause::Swing => format!("swung at {subject}, and fell {short} short"),
        Miss::Short if verdict.flight.is_some() => {
            format!("was on course for {subject}, but its flight ended {short} short")
        }
        Miss::Short => format!("was on {subject}, but fell {short} short, at the end of the weapon's range"),
        Miss::FlewPast(view) => {
            format!("missed {subject} by {gap}{}, with a projectile that {}", flown(verdict, view), landing(verdict))
        }
        Miss::Landed => format!("missed with a projectile that landed {gap} from {subject}"),
        Miss::Swung => format!("swung and met nobody, with {subject} {gap} from the middle of the swing"),
        Miss::Grazed => format!("missed {subject}, which the ray only grazed or started inside"),
        Miss::RanOut => format!("ran out of range {gap} from {subject}, and was not on it"),
        Miss::Stopped => format!("met {} {gap} from {subject}, and was not on it", obstacle(verdict)),
        Miss::Wide => format!("missed {subject} by {gap}"),
    }
}

/// How long a projectile had been in the air by the step of `view`.
fn flown(verdict: &Verdict, view: View) -> String {
    let ms = (view.time().since(verdict.ruling.used.time()) + 1.0) * MS_PER_TICK;
    verdict.flight.map(|_| format!(" after {ms:.0} ms in the air")).unwrap_or_default()
}

fn landing(verdict: &Verdict) -> String {
    let flown = verdict.flight.map_or(0.0, |flight| flight.metres);
    match verdict.obstacle {
        Some(last) => format!("landed after {}", length(flown + last)),
        None => format!("was spent after {}", length(flown + verdict.ran_out.unwrap_or_default())),
    }
}

fn obstacle(verdict: &Verdict) -> &'static str {
    match (verdict.mover, verdict.prop) {
        (Some(_), _) => "a lift or a door",
        (_, Some(_)) => "a prop",
        _ => "cover",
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
    use crate::rewind::{Flight, Hitbox, Impact, NearMiss, Pass, ViewPolicy};
    use crate::time::ViewTime;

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
        let (segment, hitboxes) = (&Segment::decode(bytes).unwrap(), &Hitboxes::new(vec![vec![head]]));
        let ending = Ending { victim: PlayerId(1), tick: Tick(97), words: "Cy had killed it".into() };
        let wording = ShotWording { segment, hitboxes, ending: Some(&ending) };

        let body = Body { id: PlayerId(1), ..Body::default() };
        let near = Verdict { near_miss: Some(NearMiss { body, part: 0, miss_by: 0.03 }), ..shot(8.5) };
        let met = Verdict { target: Some(Impact { body, part: 0, distance: 12.0 }), ..shot(6.0) };
        let flight = Some(Flight { launched: Tick(100), muzzle: [0.0; 3], metres: 20.0 });
        let behind = Body { position: [12.0, 0.0, 0.5], ..body };
        let far = Verdict { near_miss: Some(NearMiss { body: behind, part: 0, miss_by: 4.0 }), ..near };
        let pass = Some(Pass { view: View::at(near.view.time().shifted(11.0)), point: [0.0; 3], metres: 5.0 });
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
            (
                Verdict { outcome: Outcome::Blocked, ..met },
                "met the head of Bo, an ally, and did no harm; rewound 100 ms",
            ),
            (
                Verdict { outcome: Outcome::Void(VoidReason::OldLife), ..met },
                "met the head of Bo, but that life was already over: Cy had killed it 50 ms earlier; rewound 100 ms",
            ),
            (
                Verdict { short_by: Some(3.5), ..near },
                "was on the head of Bo, but fell 3.5 m short, at the end of the weapon's range; rewound 142 ms",
            ),
            (
                Verdict { short_by: Some(3.5), flight, ..near },
                "was on course for the head of Bo, but its flight ended 3.5 m short; rewound 142 ms",
            ),
            (
                Verdict { short_by: Some(0.2), cause: Cause::Swing, ..near },
                "swung at the head of Bo, and fell 20 cm short; rewound 142 ms",
            ),
            (
                Verdict { ran_out: Some(8.0), ..far },
                "ran out of range 4.0 m from the head of Bo, and was not on it; rewound 142 ms",
            ),
            (
                Verdict { obstacle: Some(8.0), mover: Some(0), ..far },
                "met a lift or a door 4.0 m from the head of Bo, and was not on it; rewound 142 ms",
            ),
            (
                Verdict { flight, pass, obstacle: Some(0.5), ..near },
                "missed the head of Bo by 3 cm after 200 ms in the air, with a projectile that landed after 20.5 m; rewound 142 ms",
            ),
            (
                Verdict { flight, obstacle: Some(0.5), ..shot(6.0) },
                "missed with a projectile that landed after 20.5 m; rewound 100 ms",
            ),
            (
                shot(24.0),
                "missed, with no enemy ahead; rewound 300 ms, as the round trip does not explain the claimed 400 ms",
            ),
        ];
        for (verdict, words) in cases {
            assert_eq!(wording.sentence(&verdict), format!("Ana {words}."));
        }

        let hit = |pellet| Verdict { outcome: Outcome::Hit, damage: 8, pellet, ..met };
        let own = Impact { body: Body::default(), part: 0, distance: 1.0 };
        let splash = Verdict { cause: Cause::Blast, further: 1, target: Some(own), ..hit(0) };
        let shots: [(&[Verdict], &str); 3] = [
            (&[near, hit(1), hit(2)], "hit with 2 of 3 pellets, for 16 damage to Bo; rewound 100 ms"),
            (
                &[far, Verdict { pellet: 1, ..near }],
                "hit with 0 of 2 pellets, and with the nearest missed the head of Bo by 3 cm; rewound 142 ms",
            ),
            (&[near, splash], "missed the head of Bo by 3 cm, and did 8 damage to itself; rewound 142 ms"),
        ];
        for (shot, words) in shots {
            assert_eq!(wording.shot_sentence(shot, facts::lead(shot).unwrap()), format!("Ana {words}."));
        }
    }
}
