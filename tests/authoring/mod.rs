//! The author kit.

mod cases;
mod dev;
mod projects;
mod reference;
mod tutorial;
