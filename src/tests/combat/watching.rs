//! Compares the projectiles and effects that a shooter and an observer draw with what the room really did.

use std::time::Duration;

use glam::Vec3;

use super::*;
use crate::arena::{Controls, Effect, Scene};
use crate::geometry::Aim;
use crate::rewind::Cause;
use crate::time::ViewTime;

/// The length of each client's frame, which is about half a tick.
const FRAME: Duration = Duration::from_millis(8);
/// The room's TOML keys. Weapon 0 is a rocket that flies at 24 m/s, and weapon 1 is the default hitscan rifle.
const ROOM: &str = "
    mode = 'witness'
    health = 1000000
    spawns = [[0, 0, 2], [-19, 0, 19]]
    weapon = [{ projectile.speed = 24, splash = { radius = 3, knockback = 9 } }, {}]";

/// Has a shooter fire `shots` times, once every `interval` frames, while it holds `controls(frame)`. The shots follow
/// 600 frames of warm-up, and 300 more frames let them land. Returns the shooter's scenes and an observer's scenes, and
/// how often the shooter was corrected after the warm-up.
async fn fire_and_observe(shots: u32, interval: u32, controls: impl Fn(u32) -> Controls) -> ([Vec<Scene>; 2], u64) {
    let server = room(ROOM).start(false).unwrap();
    let mut games = [join(&server, 5001).await, join(&server, 5002).await];
    let (mut scenes, mut corrected) = ([Vec::new(), Vec::new()], 0);
    for frame in 0..600 + shots * interval + 300 {
        if let Some(frame) = frame.checked_sub(600).filter(|&frame| frame < shots * interval) {
            games[0].arena().set_controls(controls(frame));
            if frame % interval == 0 {
                games[0].arena().fire().unwrap();
            }
        } else if frame < 600 {
            corrected = games[0].arena().corrections();
        }
        for (game, scenes) in games.iter_mut().zip(&mut scenes) {
            game.client.update();
            scenes.extend(game.arena().scene().filter(|_| frame >= 599).cloned());
        }
        tokio::time::sleep(FRAME).await;
    }
    (scenes, games[0].arena().corrections() - corrected)
}

/// Returns the controls for `frame` of a player who strafes, and sweeps its aim over the far wall, the floor and the
/// sky.
fn sweeping(weapon: u8, frame: u32) -> Controls {
    let aim = Aim::from_radians((frame as f32 * 0.013).sin() * 0.6, (frame as f32 * 0.0071).sin() * 0.2 - 0.05);
    Controls { aim, weapon, walk: [if frame % 100 < 50 { 0.5 } else { -0.5 }, 0.0], ..Controls::default() }
}

/// Returns the index of the first scene whose view is at or after `time`.
fn frame_of(scenes: &[Scene], time: ViewTime) -> usize {
    scenes.partition_point(|scene| scene.view.time() < time)
}

/// Returns the view time at which clients should draw a shot that the room took in `tick`, which is as soon as a view
/// begins to move towards that tick.
fn time_shown(tick: Tick) -> ViewTime {
    ViewTime::from(tick - 1).shifted(1.0 / 256.0)
}

#[tokio::test(start_paused = true)]
async fn a_rocket_is_drawn_on_the_servers_path_by_both_and_its_blast_comes_in_the_frame_that_shows_it() {
    let ([own, observed], _) = fire_and_observe(1000, 30, |frame| sweeping(0, frame)).await;
    let flights: Vec<_> = TRUTH.take().verdicts.into_iter().filter(|it| it.cause == Cause::Projectile).collect();
    let by_shot: BTreeMap<_, _> = flights.iter().map(|it| (it.shot, it)).collect();
    let off_path = |scenes: &[Scene]| {
        let drawn = scenes.iter().flat_map(|scene| scene.projectiles.iter().map(|it| (scene.view.time(), it)));
        let errors = drawn.filter_map(|(time, rocket)| {
            let verdict = by_shot.get(&rocket.id.shot)?;
            let metres = time.since(verdict.ruling.used.time()) as f32 * 24.0 / 60.0;
            let truth = Vec3::from(verdict.flight?.muzzle) + Vec3::from(verdict.ray.direction) * metres;
            Some(truth.distance(rocket.position.into()))
        });
        errors.fold((0, 0.0f32), |(count, worst), error| (count + 1, worst.max(error)))
    };
    let ((own_count, own_worst), (count, worst)) = (off_path(&own), off_path(&observed));
    let (mut blasts, mut on_time) = (0, 0);
    for verdict in flights.iter().filter(|it| it.obstacle_distance().is_some()) {
        let (length, launched) = (verdict.obstacle_distance().unwrap(), verdict.flight.unwrap().launched);
        let is_this_blast = |effect: &Effect| matches!(effect, &Effect::Blast { centre, .. } if Vec3::from(centre).distance(verdict.ray.at(length).into()) < 0.15);
        let landed = verdict.view.time().shifted(length * 60.0 / 24.0);
        // The blast is up to 15 cm short of a floor that it grazes.
        let frames = [-0.4, 0.01].map(|ticks| frame_of(&observed, landed.shifted(ticks).max(time_shown(launched))));
        let Some(around) = observed.get(frames[0]..=frames[1]) else { continue };
        let is_gone = |scene: &Scene| scene.projectiles.iter().all(|it| it.id.shot != verdict.shot);
        blasts += 1;
        on_time += u32::from(around.iter().any(|scene| scene.effects.iter().any(is_this_blast) && is_gone(scene)));
    }
    println!(
        "observed {count} times, {worst} m off at worst; own {own_count} times, {own_worst} m; {on_time} of {blasts} blasts on time"
    );
    assert!(count > 30_000 && worst < 0.01 && own_count > count && own_worst < 0.01);
    assert!(blasts > 800 && on_time * 1000 >= blasts * 999);
}

#[tokio::test(start_paused = true)]
async fn a_tracer_comes_in_the_frame_that_shows_its_shot() {
    let ([_, observed], _) = fire_and_observe(2000, 16, |frame| sweeping(1, frame)).await;
    let is_tracer = |effect: &&Effect| matches!(effect, Effect::Tracer { .. });
    let shots = TRUTH.take().verdicts;
    let on_time = shots.iter().filter(|verdict| {
        let end = Vec3::from(verdict.ray.at(verdict.ray_length().unwrap_or(200.0)));
        let mut tracers = observed[frame_of(&observed, time_shown(verdict.tick))].effects.iter().filter(is_tracer);
        tracers.any(|tracer| matches!(tracer, &Effect::Tracer { to, .. } if end.distance(to.into()) < 0.002))
    });
    let (on_time, all) = (on_time.count(), observed.iter().flat_map(|scene| &scene.effects).filter(is_tracer).count());
    println!("{on_time} of {all} tracers on time");
    assert!(shots.len() == 2000 && all == 2000 && on_time >= 1998);
}

#[tokio::test(start_paused = true)]
async fn a_rocket_jump_off_the_floor_causes_no_correction() {
    let controls = |frame: u32| {
        let (round, way) = (frame / 250, if frame % 500 < 250 { 1.0 } else { -1.0 });
        let aim = Aim::from_radians(way * 1.57, -1.57 + (round / 2 % 4) as f32 * 0.1);
        Controls {
            aim,
            jump: round % 4 > 1 && frame % 250 < 3,
            walk: [if frame % 250 < 20 { way } else { 0.0 }, 0.0],
            ..Controls::default()
        }
    };
    let ([own, _], corrections) = fire_and_observe(100, 250, controls).await;
    let is_flying = |scene: &Scene| scene.me.unwrap().state.flung && !scene.me.unwrap().grounded;
    let jumps = own.windows(2).filter(|pair| !is_flying(&pair[0]) && is_flying(&pair[1])).count();
    println!("{jumps} rocket jumps, {corrections} corrections");
    assert_eq!((jumps, corrections), (100, 0));
}
