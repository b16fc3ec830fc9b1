//! Finds a route on the navigation graph to a bot's goal, and produces the controls that follow the route.
//!
//! The bot's `Navigator` chooses the goal, and calls `RouteFollower::walk` in each frame. The follower plans a new
//! route when the goal moves, when the bot is knocked off course, or when a link takes too long. A *link* is a one-way
//! edge of the graph. On *plain walks*, which are links over static ground, the bot cuts corners, but it performs any
//! other link, such as a jump, exactly from that link's starting node. A *mover* is a lift or a door that travels
//! between two stops.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Rng;
use crate::arena::ai::navigation::{
    MoveInput, MoverStop, NavGraph, NavLink, NodeId, RouteSearch, SearchOutcome, TraversalAttempt, TraversalKind,
    has_footing, steer,
};
use crate::arena::{ArenaClient, Movement, PawnState};
use crate::mode::Orders;
use crate::time::TICK_RATE;

/// A goal that has moved further than this, and by more than `REPLAN_SHARE` of its distance, needs a new route.
const REPLAN_DISTANCE_M: f32 = 1.5;
const REPLAN_SHARE: f32 = 0.1;
/// The nodes that the path searches of all of a room's bots may expand in one tick. They take under a millisecond.
const SEARCH_STEPS_PER_TICK: u32 = 1000;
/// The penalty of a link that would take all of a bot's health. Less damage costs less, in proportion.
const FULL_DAMAGE_PENALTY_SECONDS: f32 = 30.0;
/// A moving goal causes a new route at most this often.
const REPLAN_INTERVAL: Duration = Duration::from_millis(400);
/// The time that a bot has to reach the first node of a new route.
const FIRST_NODE_TIMEOUT: Duration = Duration::from_secs(2);
/// A bot must be this near to a node before it begins a precise move, such as a jump.
const PRECISE_RADIUS_M: f32 = 0.2;
/// A bot that is this near to an ordinary node, or to its goal, has arrived there.
const ARRIVAL_RADIUS_M: f32 = 2.0 * PRECISE_RADIUS_M;
/// In open ground (where a bot can safely walk in every direction), a bot turns towards the next node when it is this
/// many grid cells from the present node.
const CORNER_CUT_CELLS: f32 = 1.6;
/// A bot that is further than this from its link is off course. On a walk, the limit scales with the size of a cell.
const OFF_COURSE_M: f32 = 3.0;
/// A mover must stay at its stop for this much longer than the link takes.
const MOVER_MARGIN_SECONDS: f32 = 0.5;
/// Each remembered failure of a link adds this much to the link's cost.
const FAILURE_PENALTY_SECONDS: f32 = 6.0;
const MAX_REMEMBERED_FAILURES: usize = 32;
/// The level is divided into blocks of this size, and each bot gives each block its own random cost factor. Different
/// bots therefore take different routes.
const ROUTE_BIAS_BLOCK_M: Vec3 = Vec3::new(16.0, 4.0, 16.0);
/// A block's cost factor is from 1 to 1 plus this number.
const MAX_ROUTE_BIAS: f32 = 3.0;

/// The result of one frame of following a route.
pub(crate) enum Progress {
    /// The bot is on its way, and should apply `input`.
    Moving { input: MoveInput, may_sprint: bool },
    /// The bot is at its goal.
    Arrived,
    /// No route leads to the goal.
    Unreachable,
    /// The bot is not near any node of the graph.
    OffGraph,
}

/// One bot's route, and its progress along that route. A follower lasts until the bot dies.
pub(crate) struct RouteFollower {
    pub(crate) graph: Arc<NavGraph>,
    /// The links that remain.
    route: VecDeque<NavLink>,
    /// The node at which the first link of `route` starts. If `route` is empty, this is the route's last node.
    start_node: NodeId,
    /// Whether the bot has reached `start_node`.
    has_reached_start: bool,
    /// `None` means that the bot needs a new route.
    plan: Option<Plan>,
    /// The search for the next route, with its goal. The bot keeps to any present route until the search is done.
    search: Option<(RouteSearch, Vec3)>,
    /// The attempt at the first link of `route`, if that link is more than a plain walk and the bot has begun it.
    attempt: Option<TraversalAttempt>,
    /// The time at which the present step of the route counts as failed.
    deadline: Duration,
    /// The start and end nodes of the links that failed, with the oldest first. A node that the bot failed to reach at
    /// all is stored as a link from that node to itself.
    failed_links: VecDeque<(NodeId, NodeId)>,
    /// The seed of this bot's cost factors. See `ROUTE_BIAS_BLOCK_M`.
    route_bias_seed: u64,
}

/// The goal for which the present route was planned, and the time of the planning.
#[derive(Clone, Copy)]
struct Plan {
    goal: Vec3,
    made_at: Duration,
}

/// The bot's situation in the present frame.
#[derive(Clone, Copy)]
struct Frame<'a> {
    client: &'a ArenaClient,
    /// The bot's predicted movement state.
    state: &'a PawnState,
    /// The movement settings of the bot's class.
    movement: &'a Movement,
    feet: Vec3,
    now: Duration,
}

impl RouteFollower {
    /// Creates a follower that has no route yet, with route preferences that are drawn from `rng`.
    pub(crate) fn new(graph: Arc<NavGraph>, rng: &mut Rng) -> RouteFollower {
        RouteFollower {
            graph,
            route: VecDeque::new(),
            start_node: 0,
            has_reached_start: false,
            plan: None,
            search: None,
            attempt: None,
            deadline: Duration::ZERO,
            failed_links: VecDeque::new(),
            route_bias_seed: rng.next_u64(),
        }
    }

    /// Runs one frame for a bot with the predicted movement state `state` that wants to reach `goal`. Plans a new route
    /// first, if the bot needs one. `goal` is a position in metres, and `orders` hold the budget for path searches.
    pub(crate) fn walk(
        &mut self,
        client: &ArenaClient,
        orders: &Orders,
        state: &PawnState,
        goal: Vec3,
        now: Duration,
    ) -> Progress {
        let movement = &client.rules().class(state.class).movement;
        let frame = Frame { client, state, movement, feet: state.position().into(), now };
        if self.plan.is_some() && now > self.deadline {
            let failed_final_approach = self.route.is_empty() && self.has_reached_start;
            self.record_failure();
            if failed_final_approach {
                return Progress::Unreachable;
            }
        }
        let tolerance = REPLAN_DISTANCE_M.max(REPLAN_SHARE * frame.feet.distance(goal));
        let is_outdated = |plan: Plan| plan.goal.distance(goal) > tolerance && now > plan.made_at + REPLAN_INTERVAL;
        if has_footing(state, movement) && self.attempt.is_none() && self.plan.is_none_or(is_outdated) {
            // A travelling lift has no nodes, so the bot waits for the lift to stop.
            if state.riding.is_some_and(|mover| is_between_stops(client, mover)) {
                return walking(Vec2::ZERO);
            }
            if let Err(progress) = self.plan_route(frame, orders, goal) {
                self.plan = None;
                return progress;
            }
        } else {
            self.search = None;
        }
        if self.plan.is_none() {
            // The bot waits for its search, is in the air, or hangs on a ladder that it caught by accident. Jumping
            // lets go of the ladder.
            let jump = state.abilities.climbing && now.subsec_millis() < 100;
            return Progress::Moving { input: MoveInput { jump, ..MoveInput::default() }, may_sprint: false };
        }
        self.follow_route(frame, goal)
    }

    /// Remembers that the present step of the route has failed, and discards the route.
    fn record_failure(&mut self) {
        if self.failed_links.len() == MAX_REMEMBERED_FAILURES {
            self.failed_links.pop_front();
        }
        let to = self.route.front().filter(|_| self.has_reached_start).map_or(self.start_node, |link| link.to);
        self.failed_links.push_back((self.start_node, to));
        self.discard_route();
    }

    /// Makes the bot plan a new route, without counting a failure against any link.
    fn discard_route(&mut self) {
        self.plan = None;
        self.attempt = None;
    }

    /// Begins or continues the search for a route from the bot to `goal`, and takes the new route once it is found. The
    /// error is `OffGraph` or `Unreachable`.
    fn plan_route(&mut self, frame: Frame<'_>, orders: &Orders, goal: Vec3) -> Result<(), Progress> {
        let (mut search, goal) = match self.search.take() {
            Some(unfinished) => unfinished,
            None => (self.begin_search(frame, goal)?, goal),
        };
        let mut outcome = SearchOutcome::Unfinished;
        orders.within_budget(SEARCH_STEPS_PER_TICK, |steps| {
            let expanded_before = search.expanded_count;
            outcome = search.advance(&self.graph, steps, self.link_costs(frame));
            search.expanded_count - expanded_before
        });
        match outcome {
            SearchOutcome::Unfinished => self.search = Some((search, goal)),
            SearchOutcome::NoRoute => return Err(Progress::Unreachable),
            SearchOutcome::Found(route) => {
                self.route = route.into();
                self.start_node = search.from;
                self.has_reached_start = false;
                self.plan = Some(Plan { goal, made_at: frame.now });
                self.deadline = frame.now + FIRST_NODE_TIMEOUT;
            }
        }
        Ok(())
    }

    /// Returns a new search from the bot's node to the node of `goal`. The error is `OffGraph` or `Unreachable`.
    fn begin_search(&self, frame: Frame<'_>, goal: Vec3) -> Result<RouteSearch, Progress> {
        let from = self.find_start_node(frame).ok_or(Progress::OffGraph)?;
        let to = self.graph.nearest_node(frame.client.level(), goal, |_| true).or_else(|| self.node_under(goal));
        Ok(RouteSearch::new(from, to.ok_or(Progress::Unreachable)?))
    }

    /// Returns the function that gives this bot's cost of a link, from the link's starting node, the link and its base
    /// cost. The function returns `None` for a link that the bot must not take.
    fn link_costs(&self, frame: Frame<'_>) -> impl FnMut(NodeId, &NavLink, f32) -> Option<f32> {
        let health = frame.client.rules().class(frame.state.class).health;
        // A search asks about all the links of one node in turn, and they share that node's bias.
        let mut last_bias = None;
        move |start, link, base_cost| {
            // A link whose mover might never come is usable only while that mover happens to be in place.
            let is_in_place = |stop| link.traversal.kind != TraversalKind::Ride && is_mover_at(frame.client, stop);
            if link.damage >= health || (link.may_wait_forever && !link.required_stop.is_some_and(is_in_place)) {
                return None;
            }
            last_bias.take_if(|&mut (node, _)| node != start);
            let (_, bias) = *last_bias.get_or_insert_with(|| (start, self.route_bias(self.graph.node(start).feet)));
            let damage_penalty = FULL_DAMAGE_PENALTY_SECONDS * link.damage as f32 / health as f32;
            let failures = self.failed_links.iter().filter(|&&failed| failed == (start, link.to)).count();
            Some((base_cost + damage_penalty) * bias + failures as f32 * FAILURE_PENALTY_SECONDS)
        }
    }

    /// Returns the nearest node at the bot's height, other than the nodes that the bot has just failed to reach. A node
    /// on a lift counts only while the lift is there.
    fn find_start_node(&self, frame: Frame<'_>) -> Option<NodeId> {
        let latest_failures = self.failed_links.iter().rev().take(4);
        let missed: Vec<_> =
            latest_failures.filter(|(from, to)| from == to).map(|&(id, _)| self.graph.node(id).feet).collect();
        self.graph.nearest_node(frame.client.level(), frame.feet, |node| {
            let has_floor = node.on_mover.is_none_or(|stop| is_mover_at(frame.client, stop));
            has_floor && (node.feet.y - frame.feet.y).abs() < 0.9 && !missed.contains(&node.feet)
        })
    }

    /// Returns the nearest node below `goal`. This serves for a goal in the air, such as a flag carrier who is jumping.
    fn node_under(&self, goal: Vec3) -> Option<NodeId> {
        let below = self.graph.nodes_around(goal, 1).filter(|&id| self.graph.node(id).feet.y < goal.y);
        below.min_by_key(|&id| self.graph.node(id).feet.distance(goal).to_bits())
    }

    /// Returns this bot's cost factor for the block of the level that contains `position`.
    fn route_bias(&self, position: Vec3) -> f32 {
        let block = (position / ROUTE_BIAS_BLOCK_M).round().as_ivec3().to_array();
        let mut seed = self.route_bias_seed;
        for coordinate in block {
            seed = Rng::new(seed ^ coordinate as u64).next_u64();
        }
        1.0 + MAX_ROUTE_BIAS * Rng::new(seed).unit()
    }

    /// Returns the controls for the present step of the route: a walk to a node, a special move, or the final approach.
    fn follow_route(&mut self, frame: Frame<'_>, goal: Vec3) -> Progress {
        if self.attempt.is_none() {
            self.advance_past_reached_nodes(frame);
        }
        let Some(&link) = self.route.front() else { return self.approach_goal(frame, goal) };
        if link.is_plain_walk || (!self.has_reached_start && self.attempt.is_none()) {
            self.walk_to_next_node(frame, link)
        } else {
            self.traverse_link(frame, link)
        }
    }

    /// Walks to the start of `link`, which is the first link of the route, or to its end once the start is reached.
    fn walk_to_next_node(&mut self, frame: Frame<'_>, link: NavLink) -> Progress {
        let graph = &*self.graph;
        let (node, link_from_node) =
            if self.has_reached_start { (link.to, self.route.get(1)) } else { (self.start_node, Some(&link)) };
        let target = graph.node(node).feet;
        if frame.feet.distance(target) > OFF_COURSE_M * graph.cell_size_m + 1.0 {
            self.plan = None;
        }
        // The bot stops at a node where a special move begins, and runs through any other node.
        let must_stop = link_from_node.is_some_and(|next| !next.is_plain_walk);
        let arrival_speed = if must_stop { 0.0 } else { 2.0 * frame.movement.speed };
        let input = MoveInput {
            walk: steer(frame.state, frame.movement, target.xz(), arrival_speed),
            crouch: frame.state.crouched && arrival_speed == 0.0,
            jump: false,
        };
        let may_sprint = self.route.iter().take(3).all(|link| link.is_plain_walk && graph.node(link.to).is_open);
        Progress::Moving { input, may_sprint }
    }

    /// Notes when the bot reaches `start_node`, and removes from the route each plain walk that the bot has completed.
    fn advance_past_reached_nodes(&mut self, frame: Frame<'_>) {
        if !self.has_reached_start && self.is_at_node(frame, self.start_node, self.route.front()) {
            self.begin_next_link(frame, self.start_node, true);
        }
        while self.has_reached_start
            && let Some(&link) = self.route.front()
            && link.is_plain_walk
            && self.is_at_node(frame, link.to, self.route.get(1))
        {
            self.route.pop_front();
            self.begin_next_link(frame, link.to, true);
        }
    }

    /// Returns whether the bot is near enough to node `id` to begin `next_link`, which starts at that node.
    fn is_at_node(&self, frame: Frame<'_>, id: NodeId, next_link: Option<&NavLink>) -> bool {
        let node = self.graph.node(id);
        let needs_precision = |link: &NavLink| {
            !link.is_plain_walk && !matches!(link.traversal.kind, TraversalKind::Walk | TraversalKind::Ride)
        };
        let is_in_open_ground = |link: &NavLink| link.is_plain_walk && node.is_open && self.graph.node(link.to).is_open;
        let radius_m = match next_link {
            Some(link) if needs_precision(link) => PRECISE_RADIUS_M,
            Some(link) if is_in_open_ground(link) => CORNER_CUT_CELLS * self.graph.cell_size_m,
            _ => ARRIVAL_RADIUS_M,
        };
        node.feet.xz().distance(frame.feet.xz()) < radius_m && (node.feet.y - frame.feet.y).abs() < 0.6 + radius_m
    }

    /// Moves on to the first link of the route, which starts at `start_node`, and sets the deadline. The deadline is
    /// for completing the link if the bot `has_reached_start`, and otherwise for reaching `start_node`.
    fn begin_next_link(&mut self, frame: Frame<'_>, start_node: NodeId, has_reached_start: bool) {
        let link = self.route.front();
        let mover = link.and_then(|link| frame.client.movers().get(usize::from(link.required_stop?.mover)));
        let (travel_seconds, pause_seconds) = mover.map_or((0.0, 0.0), |mover| mover.travel_and_wait_seconds());
        // The bot is allowed twice the link's usual time, and a whole cycle of any mover.
        let link_timeout = 1.0 + 2.0 * link.map_or(0.5, |link| link.seconds) + 2.0 * (travel_seconds + pause_seconds);
        let timeout_seconds = if has_reached_start { link_timeout.min(60.0) } else { 1.5 };
        self.start_node = start_node;
        self.has_reached_start = has_reached_start;
        self.attempt = None;
        self.deadline = frame.now + Duration::from_secs_f32(timeout_seconds);
    }

    /// Runs one frame of `link`, which is more than a plain walk. The bot first waits for any mover that `link` needs.
    /// At the end of the move, the bot goes on to the next link. A bot that has landed too far away plans again, and a
    /// wrong height also counts as a failure of the link.
    fn traverse_link(&mut self, frame: Frame<'_>, link: NavLink) -> Progress {
        if self.attempt.is_none() && !self.is_mover_ready(frame, link) {
            return self.wait_for_mover(frame, link);
        }
        let end = self.graph.node(link.to).feet;
        let attempt = self.attempt.get_or_insert_with(|| TraversalAttempt::new(link.traversal, frame.state));
        let is_attempt_over = attempt.update(frame.state, frame.movement);
        let has_walked_to_end =
            !attempt.has_left_the_ground && !attempt.was_launched && frame.feet.distance(end) < ARRIVAL_RADIUS_M;
        // A ride (standing still on a lift) is over as soon as its mover is ready, since the stop that a ride requires
        // is its destination.
        let is_finished = link.traversal.kind == TraversalKind::Ride || is_attempt_over || has_walked_to_end;
        if !is_finished {
            let input = attempt.next_input(frame.state, frame.movement, frame.client.level());
            return Progress::Moving { input, may_sprint: false };
        }
        let missed_by = frame.feet - end;
        if missed_by.y.abs() > 0.7 {
            self.record_failure();
        } else if missed_by.length() > 2.0 * self.graph.cell_size_m {
            self.discard_route();
        } else {
            self.route.pop_front();
            self.begin_next_link(frame, link.to, false);
        }
        walking((end - frame.feet).xz().normalize_or_zero())
    }

    /// Returns whether the mover that `link` needs is at the required stop, and will not leave while the bot is halfway
    /// across. Returns true for a link that needs no mover.
    fn is_mover_ready(&self, frame: Frame<'_>, link: NavLink) -> bool {
        let Some(stop) = link.required_stop else { return true };
        // A mover that the bot stands on must be exactly at its stop. A door need only be nearly at its stop.
        let stands_on_mover = self.graph.node(self.start_node).on_mover.or(self.graph.node(link.to).on_mover).is_some();
        let tolerance = if stands_on_mover { 0.0 } else { 0.2 };
        let mover = frame.client.movers().get(usize::from(stop.mover));
        let (_, pause_seconds) = mover.map_or((0.0, 0.0), |mover| mover.travel_and_wait_seconds());
        let needed_seconds = if link.traversal.kind == TraversalKind::Ride {
            0.0
        } else {
            (link.seconds + MOVER_MARGIN_SECONDS).min(pause_seconds / 2.0)
        };
        will_mover_be_at(frame.client, stop, 0.0, tolerance)
            && will_mover_be_at(frame.client, stop, needed_seconds, tolerance)
    }

    /// Holds the bot at the start of `link`, or still on a lift. Asks for a new route if the bot has been moved away.
    fn wait_for_mover(&mut self, frame: Frame<'_>, link: NavLink) -> Progress {
        let start = self.graph.node(self.start_node).feet;
        let is_on_mover = frame.state.riding.is_some();
        // A bot that waits on a lift for that lift to go away would keep it there, if riders are what trigger it.
        let is_under_bot = |stop: MoverStop| {
            frame.state.riding == Some(stop.mover)
                && is_mover_at(frame.client, MoverStop { is_far: !stop.is_far, ..stop })
        };
        if self.graph.node(self.start_node).on_mover.is_none() && link.required_stop.is_some_and(is_under_bot) {
            self.record_failure();
            return walking((start - self.graph.node(link.to).feet).xz().normalize_or_zero());
        }
        let has_fallen = !is_on_mover && frame.feet.distance(start) > OFF_COURSE_M;
        // If a lift leaves before the bot has stepped off, the bot rides to the next stop and plans again there.
        let is_carried_away = is_on_mover && link.traversal.kind != TraversalKind::Ride;
        if has_fallen || is_carried_away {
            self.plan = None;
        }
        walking(if is_on_mover { Vec2::ZERO } else { steer(frame.state, frame.movement, start.xz(), 0.0) })
    }

    /// Takes the last few steps, from the route's last node to `goal` itself. The bot jumps for a goal that is
    /// overhead.
    fn approach_goal(&mut self, frame: Frame<'_>, goal: Vec3) -> Progress {
        let distance = (goal - frame.feet).xz().length();
        let last_node = self.graph.node(self.start_node).feet;
        let is_overhead = goal.y > last_node.y + frame.movement.step_height;
        let has_arrived = distance < ARRIVAL_RADIUS_M && (!is_overhead || frame.feet.y > goal.y - PRECISE_RADIUS_M);
        if has_arrived || distance > OFF_COURSE_M * self.graph.cell_size_m {
            self.plan = None;
        }
        if has_arrived {
            return Progress::Arrived;
        }
        let target = if self.has_reached_start { goal } else { last_node };
        let walk = steer(frame.state, frame.movement, target.xz(), frame.movement.speed / 2.0);
        let jump = is_overhead && self.has_reached_start && frame.state.grounded;
        Progress::Moving { input: MoveInput { walk, jump, crouch: false }, may_sprint: false }
    }
}

/// Returns the progress of a bot that only walks in the direction `walk`, with no button held.
fn walking(walk: Vec2) -> Progress {
    Progress::Moving { input: MoveInput { walk, ..MoveInput::default() }, may_sprint: false }
}

/// Returns whether the client predicts that the mover of `stop` will be at `stop` in `seconds_ahead`. `tolerance` is
/// the share of the mover's whole path by which the mover may be short of `stop`.
fn will_mover_be_at(client: &ArenaClient, stop: MoverStop, seconds_ahead: f32, tolerance: f32) -> bool {
    let Some(mover) = client.movers().get(usize::from(stop.mover)) else { return false };
    let Some(now) = client.predicted_tick() else { return false };
    let tick = now + (seconds_ahead * TICK_RATE as f32) as u64;
    let offset = client.rules().solids(client.mover_runs(), tick).mover_offset(stop.mover);
    let travel = Vec3::from(mover.travel());
    let offset_at_stop = if stop.is_far { travel } else { Vec3::ZERO };
    offset.distance(offset_at_stop) <= 0.02 + tolerance * travel.length()
}

/// Returns whether the mover of `stop` is at that stop in the present frame.
fn is_mover_at(client: &ArenaClient, stop: MoverStop) -> bool {
    will_mover_be_at(client, stop, 0.0, 0.0)
}

/// Returns whether the mover with the index `mover` is at neither end of its path.
fn is_between_stops(client: &ArenaClient, mover: u8) -> bool {
    !is_mover_at(client, MoverStop { mover, is_far: false }) && !is_mover_at(client, MoverStop { mover, is_far: true })
}
