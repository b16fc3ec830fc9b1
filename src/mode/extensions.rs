//! A map from a type to one value of that type. A game uses the map to pass its own data through the code that every
//! mode shares, without that code knowing the data's type.

use std::any::Any;
use std::fmt;

/// Holds at most one value of each type.
#[derive(Default)]
pub struct Extensions(Vec<Box<dyn Any + Send>>);

impl Extensions {
    /// Returns the value of type `T`, after inserting the default of `T` if there is no such value yet.
    pub fn get<T: Any + Default + Send>(&mut self) -> &mut T {
        let index = self.0.iter().position(|value| value.is::<T>()).unwrap_or_else(|| {
            self.0.push(Box::new(T::default()));
            self.0.len() - 1
        });
        self.0[index].downcast_mut().expect("the value at this index was found or made as a `T`")
    }

    /// Returns the value of type `T`, or `None` if [`get`](Self::get) has not inserted that value.
    pub fn find<T: Any>(&self) -> Option<&T> {
        self.0.iter().find_map(|value| value.downcast_ref())
    }
}

impl fmt::Debug for Extensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extensions").field("count", &self.0.len()).finish()
    }
}
