//! Warploom's OpenCL 3.0 driver.
