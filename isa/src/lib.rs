//! Warploom's SIMT instruction set.
