//! The ray benchmark's contender for lightyear's lag compensation, which is built on the Avian physics engine.
//! lightyear's own systems record the history, in a headless Bevy app.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use lightyear_avian3d::prelude::{
    LagCompensationConfig, LagCompensationHistory, LagCompensationPlugin, LagCompensationSpatialQuery,
};
use lightyear_core::prelude::{LocalTimeline, Tick};
use lightyear_core::time::{Overstep, TickInstant};
use lightyear_interpolation::plugin::InterpolationDelay;
use lightyear_link::prelude::Server;

use super::scene::{HEIGHT_M, RADIUS_M, RANGE_M, Ray, Scene, TICK_HZ, WINDOW_TICKS};
use super::{Contender, Hit};

/// A Bevy app that holds the recorded history.
pub struct Lightyear {
    app: App,
    query: SystemState<LagCompensationSpatialQuery<'static, 'static>>,
    /// Each target's index in the scene, by its entity.
    targets: EntityHashMap<usize>,
    newest_tick: u32,
}

impl Contender for Lightyear {
    fn record(scene: &Scene) -> Self {
        let mut app = server();
        let entities: Vec<_> = scene.feet_mm[0].iter().map(|&feet| app.world_mut().spawn(target(feet)).id()).collect();
        // Bevy's first update starts its clock and runs no fixed step.
        app.update();
        for tick in &scene.feet_mm {
            app.world_mut().resource_mut::<LocalTimeline>().apply_delta(1);
            for (&entity, &feet) in entities.iter().zip(tick) {
                app.world_mut().get_mut::<Position>(entity).expect("targets have positions").0 = centre(feet);
            }
            app.update();
        }
        let query = SystemState::new(app.world_mut());
        Self { app, query, targets: entities.into_iter().zip(0..).collect(), newest_tick: scene.newest_tick() }
    }

    fn cast(&mut self, rays: &[Ray], hits: &mut [Option<Hit>]) {
        let query = self.query.get(self.app.world()).expect("the world has one server");
        let mut filter = SpatialQueryFilter::default();
        for (ray, hit) in rays.iter().zip(hits) {
            let delay = delay(self.newest_tick - ray.tick, ray.fraction);
            let direction = Dir3::new_unchecked(ray.direction.into());
            *hit = query
                .cast_ray(delay, ray.origin_m.into(), direction, RANGE_M as f32, true, &mut filter)
                .map(|hit| Hit { target: self.targets[&hit.entity], distance_m: hit.distance });
        }
    }
}

/// Returns a headless server app that runs one fixed step for each update.
fn server() -> App {
    let tick = Duration::from_secs_f64(1.0 / TICK_HZ);
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, PhysicsPlugins::default(), LagCompensationPlugin))
        .insert_resource(Time::<Fixed>::from_duration(tick))
        .insert_resource(TimeUpdateStrategy::ManualDuration(tick))
        // The history is no longer than the rays need, since more of it widens every target's bounding box.
        .insert_resource(LagCompensationConfig { max_collider_history_ticks: WINDOW_TICKS as u8 })
        .init_resource::<LocalTimeline>();
    app.world_mut().spawn(Server::default());
    app.finish();
    app.cleanup();
    app
}

/// Returns the components of a lag-compensated capsule whose lowest point is at `feet_mm`.
fn target(feet_mm: [i32; 3]) -> impl Bundle {
    (
        RigidBody::Kinematic,
        Collider::capsule(RADIUS_M as f32, (HEIGHT_M - 2.0 * RADIUS_M) as f32),
        CollisionLayers::default(),
        Position(centre(feet_mm)),
        LagCompensationHistory::default(),
    )
}

/// Returns the centre, in metres, of a capsule whose lowest point is at `feet_mm`.
fn centre(feet_mm: [i32; 3]) -> Vec3 {
    IVec3::from(feet_mm).as_vec3() / 1000.0 + Vec3::Y * (HEIGHT_M / 2.0) as f32
}

/// Returns a ray's time as lightyear takes it, which is a delay before the present.
/// The time is `fraction` 256ths of a tick after the tick that was `ticks_ago`.
fn delay(ticks_ago: u32, fraction: u8) -> InterpolationDelay {
    let fraction = Overstep::from_u8(fraction);
    let delay = TickInstant::from(Tick(ticks_ago)) - TickInstant::from_tick_and_overstep(Tick(0), fraction);
    InterpolationDelay { delay: delay.into() }
}
