//! The native half of `addons/tickback`. It turns tickback's types into Godot's, and holds no game logic.
//!
//! The add-on's nodes are GDScript, since an extension for Godot 4.2 can give the editor no help. They own the `TickbackNative…`
//! classes here, which never call a script back: so a signal's handler may do anything to a node.
//!
//! For a build with rules or movement of your own, call [`add_objective`] and [`shut_down`] from an entry point of your
//! own, as `crates/tickback-godot-grapple` does.

mod arena;
mod connection;
mod endings;
mod host;
mod hull;
mod logs;
mod objectives;
mod plain;
mod relay;

pub use endings::shut_down;
pub use objectives::add_objective;

#[cfg(feature = "stock")]
#[expect(unsafe_code, reason = "Godot's entry point")]
mod stock {
    use godot::init::{ExtensionLibrary, InitStage, gdextension};

    struct Stock;

    // SAFETY: no Godot object is touched from another thread, and this crate's threads are ended before it is unloaded.
    #[gdextension]
    unsafe impl ExtensionLibrary for Stock {
        fn on_stage_deinit(_: InitStage) {
            crate::shut_down();
        }
    }
}

/// Locks a mutex even if a holder panicked. None here guards a half-made change.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
