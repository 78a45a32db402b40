//! Compiles OpenCL C and SPIR-V to Warploom's instruction set.
