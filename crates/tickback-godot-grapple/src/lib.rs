//! A studio's own build of the Godot extension. It has the grappling hook, to host and to predict, the siege, and emotes.
//!
//! ```sh
//! scripts/package-godot --crate crates/tickback-godot-grapple
//! ```

mod emotes;
#[path = "../../../examples/grapple.rs"]
#[expect(dead_code, reason = "its `main` is the dedicated server's")]
mod grapple;
#[path = "../../../examples/siege.rs"]
#[expect(dead_code, reason = "its `main` is the dedicated server's")]
mod siege;

use godot::init::{ExtensionLibrary, InitStage, gdextension};

struct Grapple;

// SAFETY: as for the stock extension, whose classes these are.
#[gdextension]
unsafe impl ExtensionLibrary for Grapple {
    fn on_stage_init(_: InitStage) {
        tickback_godot::add_objective::<emotes::Emotes>();
        tickback_godot::add_objective::<grapple::Hook>();
        tickback_godot::add_objective::<siege::Siege>();
    }

    fn on_stage_deinit(_: InitStage) {
        tickback_godot::shut_down();
    }
}
