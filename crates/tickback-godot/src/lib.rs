//! The native library of the Godot add-on in `addons/tickback`. The library converts tickback's types to Godot's, and
//! holds no game logic.
//!
//! The add-on's nodes are written in GDScript, because an extension for Godot 4.2 cannot add to the editor's help.
//! Those nodes own the `TickbackNative…` classes of this crate. The classes never call back into a script, so a
//! signal's handler may safely do anything to a node.
//!
//! For a build with rules or movement of your own, call [`add_objective`], which registers those rules, and
//! [`shut_down`] from an entry point of your own, as `crates/tickback-godot-grapple` does.

mod arena;
mod connection;
mod convert;
mod host;
mod hull;
mod logs;
mod objectives;
mod relay;
mod shutdown;

pub use objectives::add_objective;
pub use shutdown::shut_down;

#[cfg(feature = "stock")]
#[expect(unsafe_code, reason = "Godot's entry point")]
mod stock {
    use godot::init::{ExtensionLibrary, InitStage, gdextension};

    /// The entry point of the standard build, which has only the built-in game modes.
    struct StockExtension;

    // SAFETY: no Godot object is touched from another thread, and this crate's threads end before the library is
    // unloaded.
    #[gdextension]
    unsafe impl ExtensionLibrary for StockExtension {
        /// Waits for the background threads on which clients and servers are closing.
        fn on_stage_deinit(_: InitStage) {
            crate::shut_down();
        }
    }
}

/// Locks `mutex`, even if a thread panicked while holding it. No mutex in this crate can be left with a half-made
/// change.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
