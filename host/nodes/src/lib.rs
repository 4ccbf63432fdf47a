//! Other machines that run commands and show a canvas.
