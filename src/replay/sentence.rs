//! Describes shots in plain English, for the replay report and the inspector. The input is a [`Verdict`], which is the
//! server's judgement of one pellet against one victim. The output is a sentence such as "Ana missed the head of Bo by
//! 3 cm; rewound 142 ms." The inspector is the web page that plays a recording back. A *view* is the past moment that
//! lag compensation rewound a shot to, and a *void* shot is one that a game rule refused.

use super::facts::{self, MS_PER_TICK, MissKind};
use crate::mode::Segment;
use crate::protocol::PlayerId;
use crate::rewind::{Body, Cause, Clamp, Hit, Hitboxes, Outcome, Verdict, VoidReason};
use crate::time::{Tick, View};

/// Turns the verdicts of one segment (about a second of a recording) into sentences.
#[derive(Clone, Copy)]
pub(crate) struct ShotWording<'a> {
    /// The segment whose roster gives the players' names.
    pub(crate) segment: &'a Segment,
    /// The hitboxes that give the names of body parts and of kinds of entity.
    pub(crate) hitboxes: &'a Hitboxes,
    /// The target's death, if it is known. The death explains a shot that was void because the target was already dead.
    pub(crate) victim_death: Option<&'a DeathDescription>,
}

/// A player's death, with a clause that describes it.
pub(crate) struct DeathDescription {
    pub(crate) victim: PlayerId,
    pub(crate) tick: Tick,
    /// The clause, such as "Cy had killed it".
    pub(crate) text: String,
}

impl ShotWording<'_> {
    /// Returns the account that had the player id `id` at `tick`, or "player N" if the roster lacks that id.
    pub(crate) fn account(segment: &Segment, id: PlayerId, tick: Tick) -> String {
        segment.member(id, tick).map_or_else(|| format!("player {id}"), |member| member.account.clone())
    }

    /// Returns the name of the player who had the id `id` at `tick`, or "player N" if the roster lacks that id.
    pub(crate) fn player_name(&self, id: PlayerId, tick: Tick) -> String {
        self.segment.member(id, tick).map_or_else(|| format!("player {id}"), |member| member.name.clone())
    }

    /// Returns the name of the hitbox with the index `part` in the body's stance (its set of hitboxes, such as standing
    /// or crouched), or "body" if the index is unknown.
    pub(crate) fn part_name<Id>(&self, body: &Body<Id>, part: u8) -> &str {
        self.hitboxes.parts(body.stance).get(usize::from(part)).map_or("body", |part| &part.name)
    }

    /// Describes one verdict, as in "Ana missed the head of Bo by 3 cm; rewound 142 ms."
    pub(crate) fn sentence(&self, verdict: &Verdict) -> String {
        self.complete_sentence(verdict, &self.action(verdict))
    }

    /// Describes all the verdicts of one `shot` in one sentence. `primary` is the verdict that represents the shot.
    pub(crate) fn shot_sentence(&self, shot: &[Verdict], primary: &Verdict) -> String {
        let (pellets, hits) = facts::count_pellets(shot);
        // A single pellet's primary verdict is described in full, so the list of other damage leaves that verdict out.
        let is_described = |verdict: &Verdict| pellets == 1 && verdict == primary;
        let mut damage_by_victim: Vec<(String, u32)> = Vec::new();
        for hit in shot.iter().filter(|verdict| verdict.outcome == Outcome::Hit && !is_described(verdict)) {
            let victim = if hit.is_own_blast() { "itself".into() } else { self.subject_name(hit).unwrap_or_default() };
            match damage_by_victim.iter_mut().find(|(other, _)| *other == victim) {
                Some((_, sum)) => *sum = sum.saturating_add(hit.damage),
                None => damage_by_victim.push((victim, hit.damage)),
            }
        }
        let clauses = damage_by_victim.iter().map(|(victim, sum)| format!("{sum} damage to {victim}"));
        let damage = Vec::from_iter(clauses).join(" and ");
        let also = if damage.is_empty() { String::new() } else { format!(", and did {damage}") };
        let action = match primary.outcome {
            _ if pellets == 1 => format!("{}{also}", self.action(primary)),
            Outcome::Void(_) if primary.impact().is_none() => self.action(primary),
            _ if hits > 0 => format!("hit with {hits} of {pellets} pellets, for {damage}"),
            _ => format!("hit with 0 of {pellets} pellets, and with the nearest {}{also}", self.action(primary)),
        };
        self.complete_sentence(primary, &action)
    }

    /// Returns the name of the player or entity that the shot hit or came closest to, if any.
    pub(crate) fn subject_name(&self, verdict: &Verdict) -> Option<String> {
        let entity = verdict
            .entity_hit()
            .map(|hit| format!("{} {}", self.hitboxes.kind_name(hit.kind).unwrap_or("entity"), hit.id));
        entity.or(verdict.subject().map(|(body, _)| self.player_name(body.id, verdict.subject_view().to())))
    }

    /// Puts the shooter's name before `action`. After `action`, adds how far lag compensation rewound the shot, and the
    /// reason if the server clamped the rewind that the client claimed.
    fn complete_sentence(&self, verdict: &Verdict, action: &str) -> String {
        let shooter = self.player_name(verdict.shooter, facts::fired_tick(verdict));
        let rewind = verdict.rewind_ms();
        let claimed = facts::claimed_rewind_ms(verdict);
        let clamp = match verdict.ruling.clamp {
            None => String::new(),
            Some(Clamp::Future) => ", as the claimed view was in the future".into(),
            Some(Clamp::Window) => format!(", as the claimed {claimed:.0} ms is past the room's window"),
            Some(Clamp::Latency) => format!(", as the round trip does not explain the claimed {claimed:.0} ms"),
            Some(Clamp::Backwards) => format!(", as the claimed {claimed:.0} ms is before a view already used"),
            Some(Clamp::Stray) => format!(", as the claimed {claimed:.0} ms is unlike the shooter's recent lag"),
        };
        format!("{shooter} {action}; rewound {rewind:.0} ms{clamp}.")
    }

    /// Returns the part of a sentence that follows the shooter's name, such as "missed the head of Bo by 3 cm".
    pub(crate) fn action(&self, verdict: &Verdict) -> String {
        let subject = verdict
            .subject_or_entity()
            .zip(self.subject_name(verdict))
            .map(|((body, part), name)| format!("the {} of {name}", self.part_name(&body, part)));
        let distance = verdict.distance().map(format_distance).unwrap_or_default();
        let damage = verdict.damage;
        let away = format_distance(verdict.ray_length().unwrap_or_default());
        let cover = if verdict.behind_cover { ", who had reached cover by then," } else { "" };
        match (verdict.outcome, subject) {
            (Outcome::Hit, _) if verdict.is_own_blast() => {
                format!("was caught in its own blast {away} away, for {damage} damage")
            }
            (Outcome::Hit, Some(subject)) => match verdict.cause {
                Cause::Blast => format!("caught {subject}{cover} in a blast {away} away, for {damage} damage"),
                Cause::Swing => format!("struck {subject}{cover} with a swing, for {damage} damage at {distance}"),
                _ => format!(
                    "hit {subject}{cover} for {damage} damage at {distance}{}",
                    describe_flight_time(verdict, verdict.view)
                ),
            },
            (Outcome::Blocked, Some(subject)) if verdict.impact().is_some() => {
                format!("met {subject}, an ally, and did no harm")
            }
            (Outcome::Blocked, Some(subject)) => {
                format!("was stopped by {} after {distance}, short of {subject}", obstacle_name(verdict, self.hitboxes))
            }
            (Outcome::Void(reason), Some(subject)) => {
                let verb = if verdict.cause == Cause::Blast { "reached with a blast" } else { "met" };
                format!(
                    "{verb} {subject}, but {}{}",
                    describe_void_reason(reason),
                    self.describe_earlier_death(verdict)
                )
            }
            (Outcome::Void(reason), None) if verdict.cause == Cause::Swing => {
                format!("swung, but {}", describe_void_reason(reason))
            }
            (Outcome::Void(reason), None) => format!("fired, but {}", describe_void_reason(reason)),
            (_, Some(subject)) => describe_near_miss(verdict, &subject, self.hitboxes),
            (_, None) if verdict.cause == Cause::Swing => "swung, with no enemy ahead".into(),
            (_, None) if verdict.flight.is_some() => {
                format!("missed with a projectile that {}", describe_landing(verdict))
            }
            (_, None) => "missed, with no enemy ahead".into(),
        }
    }

    /// Returns a clause such as ": Cy had killed it 50 ms earlier" for a shot at a target who was already dead. Returns
    /// an empty string for any other shot, or if the death is unknown.
    fn describe_earlier_death(&self, verdict: &Verdict) -> String {
        let Some(death) = self.victim_death else { return String::new() };
        let is_too_late = verdict.outcome == Outcome::Void(VoidReason::OldLife);
        let is_same_victim = verdict.player_hit().is_some_and(|hit| hit.body.id == death.victim);
        if !is_too_late || !is_same_victim {
            return String::new();
        }
        let earlier_ms = verdict.tick.since(death.tick) as f64 * MS_PER_TICK;
        format!(": {} {earlier_ms:.0} ms earlier", death.text)
    }
}

/// Describes how the shot missed `subject`, which is a phrase such as "the head of Bo".
fn describe_near_miss(verdict: &Verdict, subject: &str, hitboxes: &Hitboxes) -> String {
    let gap = format_distance(verdict.near_miss.map_or(0.0, |near| near.miss_by));
    let short = format_distance(verdict.short_by.unwrap_or_default());
    match MissKind::of(verdict) {
        MissKind::FellShort if verdict.cause == Cause::Swing => format!("swung at {subject}, and fell {short} short"),
        MissKind::FellShort if verdict.flight.is_some() => {
            format!("was on course for {subject}, but its flight ended {short} short")
        }
        MissKind::FellShort => format!("was on {subject}, but fell {short} short, at the end of the weapon's range"),
        MissKind::FlewPast(view) => {
            format!(
                "missed {subject} by {gap}{}, with a projectile that {}",
                describe_flight_time(verdict, view),
                describe_landing(verdict)
            )
        }
        MissKind::Landed => format!("missed with a projectile that landed {gap} from {subject}"),
        MissKind::Swung => format!("swung and met nobody, with {subject} {gap} from the middle of the swing"),
        MissKind::Grazed => format!("missed {subject}, which the ray only grazed or started inside"),
        MissKind::OutOfRange => format!("ran out of range {gap} from {subject}, and was not on it"),
        MissKind::Obstructed => {
            format!("met {} {gap} from {subject}, and was not on it", obstacle_name(verdict, hitboxes))
        }
        MissKind::Wide => format!("missed {subject} by {gap}"),
    }
}

/// Returns a clause such as " after 200 ms in the air" for the step of a projectile that was judged in `view`. Returns
/// an empty string if the shot is not a projectile. A projectile takes one step in each tick, and each step is judged
/// in a view one tick after the previous step's view.
fn describe_flight_time(verdict: &Verdict, view: View) -> String {
    let ms = (view.time().since(verdict.ruling.used.time()) + 1.0) * MS_PER_TICK;
    verdict.flight.map(|_| format!(" after {ms:.0} ms in the air")).unwrap_or_default()
}

/// Describes how a projectile's flight ended, as in "landed after 20.5 m".
fn describe_landing(verdict: &Verdict) -> String {
    let flown = verdict.flight.map_or(0.0, |flight| flight.metres);
    match verdict.obstacle_distance() {
        Some(last) => format!("landed after {}", format_distance(flown + last)),
        None => format!("was spent after {}", format_distance(flown + verdict.range_end_m.unwrap_or_default())),
    }
}

/// Returns a name for the kind of obstacle that stopped the shot.
fn obstacle_name(verdict: &Verdict, hitboxes: &Hitboxes) -> String {
    match verdict.hit {
        Some(Hit::Mover { .. }) => "a lift or a door".into(),
        Some(Hit::Cover { kind, .. }) => format!("the {}", hitboxes.kind_name(kind).unwrap_or("entity")),
        _ => "cover".into(),
    }
}

/// Returns the clause that follows "but" in the sentence about a shot that a game rule refused.
fn describe_void_reason(reason: VoidReason) -> &'static str {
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

/// Formats a distance in millimetres, centimetres or metres, whichever suits its size.
fn format_distance(metres: f32) -> String {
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

    /// Returns a miss that was fired at tick 100 with a round trip of 100 ms, and that claims a view `ticks` earlier.
    fn shot(ticks: f32) -> Verdict {
        let claimed = View::at(ViewTime::from(Tick(100)).shifted(-ticks));
        let ruling = ViewPolicy::default().rule(claimed, Tick(100), Duration::from_millis(100), ViewTime::default());
        Verdict::new(Tick(100), PlayerId(0), 100, ruling, Ray { origin: [0.0; 3], direction: [1.0, 0.0, 0.0] })
    }

    #[test]
    fn each_kind_of_verdict_is_described_in_plain_words() {
        let mut bytes = Vec::new();
        for (id, name) in [(0, "Ana"), (1, "Bo")] {
            Member { id: PlayerId(id), name: name.into(), ..Member::default() }.encode(&mut bytes);
        }
        Segment::encode_tick(&mut bytes, 100, &[]);
        let head = Hitbox::new("head", Shape::Capsule { a: [0.0; 3], b: [0.0; 3], radius: 0.2 });
        let (segment, hitboxes) = (&Segment::decode(bytes).unwrap(), &Hitboxes::new(vec![vec![head]]));
        let victim_death = DeathDescription { victim: PlayerId(1), tick: Tick(97), text: "Cy had killed it".into() };
        let wording = ShotWording { segment, hitboxes, victim_death: Some(&victim_death) };

        let body = Body { id: PlayerId(1), ..Body::default() };
        let near = Verdict { near_miss: Some(NearMiss { body, part: 0, miss_by: 0.03 }), ..shot(8.5) };
        let met = Verdict { hit: Some(Hit::Player(Impact { body, part: 0, distance: 12.0 })), ..shot(6.0) };
        let flight = Some(Flight { launched: Tick(100), muzzle: [0.0; 3], metres: 20.0 });
        let behind = Body { position: [12.0, 0.0, 0.5], ..body };
        let far = Verdict { near_miss: Some(NearMiss { body: behind, part: 0, miss_by: 4.0 }), ..near };
        let pass = Some(Pass { view: View::at(near.view.time().shifted(11.0)), point: [0.0; 3], metres: 5.0 });
        let cases = [
            (near, "missed the head of Bo by 3 cm; rewound 142 ms"),
            (
                Verdict { outcome: Outcome::Blocked, hit: Some(Hit::Level { distance: 4.0 }), ..near },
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
                Verdict { range_end_m: Some(8.0), ..far },
                "ran out of range 4.0 m from the head of Bo, and was not on it; rewound 142 ms",
            ),
            (
                Verdict { hit: Some(Hit::Mover { number: 0, distance: 8.0 }), ..far },
                "met a lift or a door 4.0 m from the head of Bo, and was not on it; rewound 142 ms",
            ),
            (
                Verdict { flight, pass, hit: Some(Hit::Level { distance: 0.5 }), ..near },
                "missed the head of Bo by 3 cm after 200 ms in the air, with a projectile that landed after 20.5 m; rewound 142 ms",
            ),
            (
                Verdict { flight, hit: Some(Hit::Level { distance: 0.5 }), ..shot(6.0) },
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
        let splash = Verdict { cause: Cause::Blast, further: 1, hit: Some(Hit::Player(own)), ..hit(0) };
        let shots: [(&[Verdict], &str); 3] = [
            (&[near, hit(1), hit(2)], "hit with 2 of 3 pellets, for 16 damage to Bo; rewound 100 ms"),
            (
                &[far, Verdict { pellet: 1, ..near }],
                "hit with 0 of 2 pellets, and with the nearest missed the head of Bo by 3 cm; rewound 142 ms",
            ),
            (&[near, splash], "missed the head of Bo by 3 cm, and did 8 damage to itself; rewound 142 ms"),
        ];
        for (shot, words) in shots {
            assert_eq!(wording.shot_sentence(shot, facts::primary_verdict(shot).unwrap()), format!("Ana {words}."));
        }
    }
}
