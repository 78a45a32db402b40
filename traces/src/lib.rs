//! Warploom's statistics, summaries and Perfetto traces.
