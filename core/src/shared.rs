//! Values that many cases or rows repeat, each kept once.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

#[derive(Debug, Clone)]
pub struct Shared<T: ?Sized>(HashSet<Arc<T>>);

impl<T: ?Sized> Default for Shared<T> {
    fn default() -> Self {
        Self(HashSet::new())
    }
}

impl<T: ?Sized + Eq + Hash + ToOwned> Shared<T>
where
    Arc<T>: From<T::Owned>,
{
    /// The kept value that equals `value`. A new one is copied and kept first.
    pub fn get(&mut self, value: &T) -> Arc<T> {
        if let Some(known) = self.0.get(value) {
            return Arc::clone(known);
        }
        let value = Arc::from(value.to_owned());
        self.0.insert(Arc::clone(&value));
        value
    }
}
