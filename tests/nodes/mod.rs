//! Nodes and the canvas.
