//! Bounds how many calls run at once, so that the instance pool never runs out.

use parking_lot::{Condvar, Mutex};
use std::sync::Arc;

pub struct Gate {
    free: Mutex<u32>,
    freed: Condvar,
}

pub struct Pass<'a>(&'a Gate);

impl Gate {
    pub fn new(places: u32) -> Arc<Gate> {
        Arc::new(Gate { free: Mutex::new(places), freed: Condvar::new() })
    }

    pub fn enter(&self) -> Pass<'_> {
        let mut free = self.free.lock();
        self.freed.wait_while(&mut free, |free| *free == 0);
        *free -= 1;
        Pass(self)
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        *self.0.free.lock() += 1;
        self.0.freed.notify_one();
    }
}
