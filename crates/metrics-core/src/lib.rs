//! Scores a model against data.
