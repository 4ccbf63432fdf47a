//! URLs and query strings, by the rules of the web.

use boa_engine::object::ObjectInitializer;
use url::{Url, form_urlencoded, quirks};

use crate::values::Text;

pub fn offer(native: &mut ObjectInitializer) {
    offer!(native:
        "parseUrl" => parse,
        "changeUrl" => change,
        "parseQuery" => |query: Text| form_urlencoded::parse(query.0.as_bytes()).into_owned().collect::<Vec<_>>(),
        "encodeQuery" => |text: Text| form_urlencoded::byte_serialize(text.0.as_bytes()).collect::<String>(),
    );
}

fn parse(input: Text, base: Option<Text>) -> Option<Vec<String>> {
    let base = base.map(|base| Url::parse(&base.0)).transpose().ok()?;
    Url::options().base_url(base.as_ref()).parse(&input.0).ok().map(|url| parts(&url))
}

/// A value that does not fit its part changes nothing.
fn change(href: Text, part: String, Text(value): Text) -> Option<Vec<String>> {
    let url = &mut Url::parse(&href.0).ok()?;
    match part.as_str() {
        "protocol" => quirks::set_protocol(url, &value).ok()?,
        "username" => quirks::set_username(url, &value).ok()?,
        "password" => quirks::set_password(url, &value).ok()?,
        "host" => quirks::set_host(url, &value).ok()?,
        "hostname" => quirks::set_hostname(url, &value).ok()?,
        "port" => quirks::set_port(url, &value).ok()?,
        "pathname" => quirks::set_pathname(url, &value),
        "search" => quirks::set_search(url, &value),
        "hash" => quirks::set_hash(url, &value),
        _ => return None,
    }
    Some(parts(url))
}

/// In the order of `PARTS` in `url.ts`.
fn parts(url: &Url) -> Vec<String> {
    use quirks::{hash, host, hostname, href, origin, password, pathname, port, protocol, search, username};
    let borrowed = [href, protocol, username, password, host, hostname, port, pathname, search, hash];
    borrowed.iter().map(|part| part(url).to_owned()).chain([origin(url)]).collect()
}
