//! What a script finds in the JavaScript runtime.
