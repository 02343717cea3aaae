//! The launcher's streams, limits and clean-up.
