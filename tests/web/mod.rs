//! `web_search`, `x_search` and `web_fetch`.
