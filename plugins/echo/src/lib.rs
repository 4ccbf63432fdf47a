//! Returns the text that it is given.
