//! Warploom's cycle-level timing model.
