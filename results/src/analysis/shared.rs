//! Values that many rows of an analysis repeat, each kept once.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

pub(super) struct Shared<T: ?Sized>(HashSet<Arc<T>>);

impl<T: ?Sized> Default for Shared<T> {
    fn default() -> Self {
        Self(HashSet::new())
    }
}

impl<T: ?Sized + Eq + Hash> Shared<T>
where
    for<'a> Arc<T>: From<&'a T>,
{
    pub fn get(&mut self, value: &T) -> Arc<T> {
        if let Some(known) = self.0.get(value) {
            return Arc::clone(known);
        }
        let value = Arc::from(value);
        self.0.insert(Arc::clone(&value));
        value
    }
}
