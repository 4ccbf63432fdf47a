//! `multipart/form-data` bodies.

use std::hash::{BuildHasher, RandomState};

use super::Request;

pub struct Form {
    boundary: String,
    body: Vec<u8>,
}

impl Default for Form {
    fn default() -> Self {
        let random = RandomState::new();
        Self { boundary: format!("{:016x}{:016x}", random.hash_one(0), random.hash_one(1)), body: Vec::new() }
    }
}

impl Form {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn text(self, name: &str, value: &str) -> Self {
        self.part(&format!("name=\"{}\"", inert(name)), value.as_bytes())
    }

    /// Each field of an object that is not null: a string as it is, and anything else as JSON.
    pub fn fields(self, object: &crate::Value) -> Self {
        let fields = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        fields.fold(self, |form, (name, value)| match value.as_str() {
            Some(text) => form.text(name, text),
            None => form.text(name, &value.to_string()),
        })
    }

    pub fn file(self, name: &str, filename: &str, mime_type: &str, content: &[u8]) -> Self {
        let (name, filename, mime_type) = (inert(name), inert(filename), inert(mime_type));
        self.part(&format!("name=\"{name}\"; filename=\"{filename}\"\r\nContent-Type: {mime_type}"), content)
    }

    fn part(mut self, head: &str, content: &[u8]) -> Self {
        self.body.extend(format!("--{}\r\nContent-Disposition: form-data; {head}\r\n\r\n", self.boundary).bytes());
        self.body.extend_from_slice(content);
        self.body.extend(b"\r\n");
        self
    }
}

/// Text that cannot end the quotes or the header that it is put in.
fn inert(text: &str) -> String {
    text.replace(|c: char| c.is_control() || c == '"' || c == '\\', "_")
}

impl Request {
    pub fn form(self, Form { boundary, mut body }: Form) -> Self {
        body.extend(format!("--{boundary}--\r\n").bytes());
        self.header("content-type", format!("multipart/form-data; boundary={boundary}")).body(body)
    }
}
