//! Takes a playing bot along a route, and finds it another whenever it is put off that.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Rng;
use crate::arena::ai::navigation::{Attempt, Gait, Graph, Keys, Link, PlaceId, Stop, has_footing, steer};
use crate::arena::{ArenaClient, Movement, PawnState};
use crate::time::TICK_RATE;

/// A goal that has moved this far needs a new route, though no sooner than this after the last.
const MOVED_M: f32 = 1.5;
const PLAN_EVERY: Duration = Duration::from_millis(400);
/// A manoeuvre starts this near to its place. A walk turns this far before it, in the open.
const EXACT_M: f32 = 0.2;
const LOOSE_M: f32 = 1.6;
/// Further than this from its link, a bot has been thrown off.
const ASTRAY_M: f32 = 3.0;
/// How much longer than a link a mover must stay.
const SPARE_SECONDS: f32 = 0.5;
/// A link that has failed costs this much more each time, while it is among the last few.
const FAILURE_SECONDS: f32 = 6.0;
const MAX_FAILURES: usize = 32;
/// Each block of this size is dearer to each bot by up to this share, so that bots take different routes.
const TASTE_M: Vec3 = Vec3::new(16.0, 4.0, 16.0);
const TASTE_SHARE: f32 = 3.0;

/// How a bot is getting on.
pub(crate) enum Progress {
    Going {
        keys: Keys,
        may_sprint: bool,
    },
    Arrived,
    /// There is no way to the goal.
    Barred,
    /// It is at no place of the graph.
    Lost,
}

pub(crate) struct Walker {
    pub(crate) graph: Arc<Graph>,
    /// Where the first of `route` starts.
    from: PlaceId,
    route: VecDeque<Link>,
    /// What the route leads to, and when it was found. `None` if there is none.
    plan: Option<(Vec3, Duration)>,
    /// That of the first link, once it has been begun.
    attempt: Option<Attempt>,
    /// Whether it has got to `from`.
    is_at_the_start: bool,
    /// When the first link counts as failed.
    deadline: Duration,
    failures: VecDeque<(PlaceId, PlaceId)>,
    taste: u64,
}

/// One frame of a bot.
#[derive(Clone, Copy)]
struct Now<'a> {
    client: &'a ArenaClient,
    state: &'a PawnState,
    movement: &'a Movement,
    feet: Vec3,
    time: Duration,
}

impl Walker {
    /// For one life.
    pub(crate) fn new(graph: Arc<Graph>, rng: &mut Rng) -> Walker {
        let (from, route, plan, attempt, is_at_the_start, deadline, failures) = Default::default();
        Walker { graph, from, route, plan, attempt, is_at_the_start, deadline, failures, taste: rng.next_u64() }
    }

    pub(crate) fn walk(&mut self, client: &ArenaClient, state: &PawnState, goal: Vec3, time: Duration) -> Progress {
        let movement = &client.rules().class(state.class).movement;
        let now = Now { client, state, movement, feet: state.position().into(), time };
        if self.plan.is_some() && time > self.deadline {
            let is_out_of_reach = self.route.is_empty() && self.is_at_the_start;
            self.give_up();
            if is_out_of_reach {
                return Progress::Barred;
            }
        }
        let is_outdated = |(end, since): (Vec3, Duration)| end.distance(goal) > MOVED_M && time > since + PLAN_EVERY;
        if has_footing(state, movement) && self.attempt.is_none() && self.plan.is_none_or(is_outdated) {
            let is_under_way = |mover| ![false, true].into_iter().any(|is_far| is_at(client, Stop { mover, is_far }));
            if state.riding.is_some_and(is_under_way) {
                return going(Vec2::ZERO);
            }
            if let Err(progress) = self.find_route(now, goal) {
                self.plan = None;
                return progress;
            }
        }
        if self.plan.is_none() {
            // It is in the air, or hangs on a ladder that it had not meant to take.
            return Progress::Going {
                keys: Keys { jump: state.abilities.climbing && time.subsec_millis() < 100, ..Keys::default() },
                may_sprint: false,
            };
        }
        self.follow(now, goal)
    }

    fn give_up(&mut self) {
        if self.failures.len() == MAX_FAILURES {
            self.failures.pop_front();
        }
        let to = self.route.front().filter(|_| self.is_at_the_start).map_or(self.from, |link| link.to);
        self.failures.push_back((self.from, to));
        (self.plan, self.attempt) = (None, None);
    }

    fn find_route(&mut self, now: Now<'_>, goal: Vec3) -> Result<(), Progress> {
        let (graph, level) = (&*self.graph, now.client.level());
        // A place that it has failed to get to at all counts as a link to itself.
        let missed: Vec<_> =
            self.failures.iter().rev().take(4).filter(|(a, b)| a == b).map(|&(id, _)| graph.place(id).feet).collect();
        let from = graph.nearest(level, now.feet, |place| {
            let is_there = place.aboard.is_none_or(|stop| is_at(now.client, stop));
            is_there && (place.feet.y - now.feet.y).abs() < 0.9 && !missed.contains(&place.feet)
        });
        let from = from.ok_or(Progress::Lost)?;
        let to = graph.nearest(level, goal, |_| true).or_else(|| self.place_under(goal)).ok_or(Progress::Barred)?;
        let cost = |id: PlaceId, link: &Link, usual: f32| {
            let is_usable = |stop| link.manoeuvre.gait != Gait::Ride && is_at(now.client, stop);
            let block = (graph.place(id).feet / TASTE_M).round().as_ivec3().to_array();
            let seed = block.into_iter().fold(self.taste, |seed, part| Rng::new(seed ^ part as u64).next_u64());
            let taste = 1.0 + TASTE_SHARE * Rng::new(seed).unit();
            let failures = self.failures.iter().filter(|&&failed| failed == (id, link.to)).count();
            (!link.is_doubtful || link.needs.is_some_and(is_usable))
                .then_some(usual * taste + failures as f32 * FAILURE_SECONDS)
        };
        self.route = graph.route(from, to, cost).ok_or(Progress::Barred)?.into();
        (self.from, self.plan, self.is_at_the_start) = (from, Some((goal, now.time)), false);
        self.deadline = now.time + Duration::from_secs(2);
        Ok(())
    }

    /// For a goal that is in the air, as one who is jumping with a flag is.
    fn place_under(&self, goal: Vec3) -> Option<PlaceId> {
        let below = self.graph.around(goal, 1).filter(|&id| self.graph.place(id).feet.y < goal.y);
        below.min_by_key(|&id| self.graph.place(id).feet.distance(goal).to_bits())
    }

    fn follow(&mut self, now: Now<'_>, goal: Vec3) -> Progress {
        let graph = Arc::clone(&self.graph);
        if self.attempt.is_none() {
            self.pass_places(now);
        }
        let start = graph.place(self.from).feet;
        let Some(&link) = self.route.front() else { return self.finish(now, goal) };
        let end = graph.place(link.to).feet;
        if link.is_plain || (!self.is_at_the_start && self.attempt.is_none()) {
            let (target, next) = if self.is_at_the_start { (end, self.route.get(1)) } else { (start, Some(&link)) };
            if now.feet.distance(target) > ASTRAY_M * graph.cell + 1.0 {
                self.plan = None;
            }
            let passing = if next.is_some_and(|next| !next.is_plain) { 0.0 } else { 2.0 * now.movement.speed };
            let keys = Keys {
                walk: steer(now.state, now.movement, target.xz(), passing),
                crouch: now.state.crouched && passing == 0.0,
                jump: false,
            };
            return Progress::Going {
                keys,
                may_sprint: self.route.iter().take(3).all(|it| it.is_plain && graph.place(it.to).is_open),
            };
        }
        self.perform(now, link)
    }

    /// Takes off the route whatever it has got to by walking.
    fn pass_places(&mut self, now: Now<'_>) {
        let graph = Arc::clone(&self.graph);
        let is_by = |id: PlaceId, next: Option<&Link>| {
            let place = graph.place(id);
            let metres = match next {
                Some(next) if !next.is_plain && !matches!(next.manoeuvre.gait, Gait::Walk | Gait::Ride) => EXACT_M,
                Some(next) if next.is_plain && place.is_open && graph.place(next.to).is_open => LOOSE_M * graph.cell,
                _ => 2.0 * EXACT_M,
            };
            place.feet.xz().distance(now.feet.xz()) < metres && (place.feet.y - now.feet.y).abs() < 0.6 + metres
        };
        if !self.is_at_the_start && is_by(self.from, self.route.front()) {
            self.begin(now, self.from, true);
        }
        while let Some(&link) =
            self.route.front().filter(|it| self.is_at_the_start && it.is_plain && is_by(it.to, self.route.get(1)))
        {
            self.route.pop_front();
            self.begin(now, link.to, true);
        }
    }

    fn begin(&mut self, now: Now<'_>, from: PlaceId, is_there: bool) {
        let next = self.route.front();
        let (journey, wait) = next
            .and_then(|it| now.client.movers().get(usize::from(it.needs?.mover)))
            .map_or((0.0, 0.0), |it| it.timing());
        let seconds = 1.0 + 2.0 * next.map_or(0.5, |link| link.seconds) + 2.0 * (journey + wait);
        (self.from, self.attempt, self.is_at_the_start) = (from, None, is_there);
        self.deadline = now.time + Duration::from_secs_f32(if is_there { seconds.min(60.0) } else { 1.5 });
    }

    /// Plays a link that is more than a walk, once any mover is where it must be.
    fn perform(&mut self, now: Now<'_>, link: Link) -> Progress {
        let (start, end) = (self.graph.place(self.from), self.graph.place(link.to));
        let slack = if start.aboard.or(end.aboard).is_some() { 0.0 } else { 0.2 };
        let is_riding = link.manoeuvre.gait == Gait::Ride;
        // It does not set out if the mover would leave while it is half on.
        let is_ready = link.needs.is_none_or(|stop| {
            let stay = now.client.movers().get(usize::from(stop.mover)).map_or(0.0, |mover| mover.timing().1);
            let needed = if is_riding { 0.0 } else { (link.seconds + SPARE_SECONDS).min(stay / 2.0) };
            [0.0, needed].into_iter().all(|seconds| will_be_at(now.client, stop, seconds, slack))
        });
        if self.attempt.is_none() && !is_ready {
            let has_fallen = now.feet.distance(start.feet) > ASTRAY_M && now.state.riding.is_none();
            // A lift that has left with it is ridden to its next stop.
            if has_fallen || (now.state.riding.is_some() && !is_riding) {
                self.plan = None;
            }
            let is_aboard = now.state.riding.is_some();
            return going(if is_aboard { Vec2::ZERO } else { steer(now.state, now.movement, start.feet.xz(), 0.0) });
        }
        let attempt = self.attempt.get_or_insert_with(|| Attempt::new(link.manoeuvre, now.state));
        let is_over = attempt.is_over(now.state, now.movement);
        let is_there =
            !attempt.has_left_the_ground && !attempt.is_thrown && now.feet.distance(end.feet) < 2.0 * EXACT_M;
        if !(is_riding || is_over || is_there) {
            let keys = attempt.keys(now.state, now.movement, now.client.level());
            return Progress::Going { keys, may_sprint: false };
        }
        let (missed_by, heading) = (now.feet - end.feet, (end.feet - now.feet).xz().normalize_or_zero());
        if missed_by.y.abs() > 0.7 {
            self.give_up();
        } else if missed_by.length() > 2.0 * self.graph.cell {
            (self.plan, self.attempt) = (None, None);
        } else {
            self.route.pop_front();
            self.begin(now, link.to, false);
        }
        going(heading)
    }

    /// The last few steps, from a place to the goal itself.
    fn finish(&mut self, now: Now<'_>, goal: Vec3) -> Progress {
        let (metres, start) = ((goal - now.feet).xz().length(), self.graph.place(self.from).feet);
        let is_overhead = goal.y > start.y + now.movement.step_height;
        let is_there = metres < 2.0 * EXACT_M && (!is_overhead || now.feet.y > goal.y - EXACT_M);
        if is_there || metres > ASTRAY_M * self.graph.cell {
            self.plan = None;
        }
        if is_there {
            return Progress::Arrived;
        }
        let target = if self.is_at_the_start { goal } else { start };
        let walk = steer(now.state, now.movement, target.xz(), now.movement.speed / 2.0);
        let jump = is_overhead && self.is_at_the_start && now.state.grounded;
        Progress::Going { keys: Keys { walk, jump, crouch: false }, may_sprint: false }
    }
}

fn going(walk: Vec2) -> Progress {
    Progress::Going { keys: Keys { walk, ..Keys::default() }, may_sprint: false }
}

/// Whether a mover will be at a stop in `seconds`, or within `slack` of its whole way from there.
fn will_be_at(client: &ArenaClient, stop: Stop, seconds: f32, slack: f32) -> bool {
    let Some((mover, now)) = client.movers().get(usize::from(stop.mover)).zip(client.predicted_tick()) else {
        return false;
    };
    let offset = client.rules().solids(client.runs(), now + (seconds * TICK_RATE as f32) as u64).offset(stop.mover);
    let travel = Vec3::from(mover.travel());
    offset.distance(if stop.is_far { travel } else { Vec3::ZERO }) <= 0.02 + slack * travel.length()
}

fn is_at(client: &ArenaClient, stop: Stop) -> bool {
    will_be_at(client, stop, 0.0, 0.0)
}
