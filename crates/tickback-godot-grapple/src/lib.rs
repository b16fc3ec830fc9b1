//! A sample of a studio's own build of the Godot extension.
//!
//! The build registers three custom objectives (sets of game rules on top of the shooter), which a game can then host
//! and join: a grappling hook whose movement the client predicts, a siege with monsters, and emotes. This command
//! packages the build as an add-on:
//!
//! ```sh
//! scripts/package-godot --crate crates/tickback-godot-grapple
//! ```

mod emotes;
#[path = "../../../examples/grapple.rs"]
#[expect(dead_code, reason = "only the dedicated server calls the example's `main`")]
mod grapple;
#[path = "../../../examples/siege.rs"]
#[expect(dead_code, reason = "only the dedicated server calls the example's `main`")]
mod siege;

use godot::init::{ExtensionLibrary, InitStage, gdextension};

/// The entry point that Godot calls when it loads and unloads this library.
struct GrappleExtension;

// SAFETY: the classes are those of `tickback_godot`, which touches no Godot object from another thread. `shut_down`
// ends its threads before the library is unloaded.
#[gdextension]
unsafe impl ExtensionLibrary for GrappleExtension {
    /// Registers the objectives. Godot calls this method at each stage of its start-up, and a repeat does nothing.
    fn on_stage_init(_: InitStage) {
        tickback_godot::add_objective::<emotes::Emotes>();
        tickback_godot::add_objective::<grapple::Hook>();
        tickback_godot::add_objective::<siege::Siege>();
    }

    /// Waits for the background threads on which clients and servers are closing.
    fn on_stage_deinit(_: InitStage) {
        tickback_godot::shut_down();
    }
}
