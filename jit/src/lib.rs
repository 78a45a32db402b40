//! What a Warploom kernel computes: native code, device memory and built-ins.
