//! [`Request`] and [`Response`] over `wasi:http`.

use std::io::{self, Read};

use wasip2::http::types::{
    ErrorCode, Fields, IncomingBody, IncomingRequest, Method, OutgoingBody, OutgoingRequest, OutgoingResponse,
    ResponseOutparam, Scheme, http_error_code,
};
use wasip2::io::streams::{InputStream, StreamError};

use super::{Request, Response};
use crate::{Error, Result};

pub fn send(mut request: Request) -> Result<Response> {
    let invalid = |()| {
        Error::invalid(format!("cannot send {} to {:?}; is it a whole, encoded URL?", request.method, request.url))
    };
    let (scheme, rest) = request.url.split_once("://").ok_or(()).map_err(invalid)?;
    let rest = rest.split('#').next().unwrap_or_default();
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    if !request.body.is_empty() {
        request.headers.push(("content-length".into(), request.body.len().to_string()));
    }
    let outgoing = OutgoingRequest::new(fields(&request.headers)?);
    outgoing.set_method(&Method::Other(request.method.clone())).map_err(invalid)?;
    outgoing.set_scheme(Some(&Scheme::Other(scheme.to_ascii_lowercase()))).map_err(invalid)?;
    outgoing.set_authority(Some(authority)).map_err(invalid)?;
    outgoing.set_path_with_query(Some(&format!("/{}", path.strip_prefix('/').unwrap_or(path)))).map_err(invalid)?;

    let body = (!request.body.is_empty()).then(|| outgoing.body().expect("first use"));
    let pending = wasip2::http::outgoing_handler::handle(outgoing, None).map_err(failure)?;
    // A write fails when the request was refused or answered early, and the response says which.
    let _ = body.map(|body| write(body, &request.body));
    pending.subscribe().block();
    let response = pending.get().expect("it is ready").expect("first use").map_err(failure)?;
    let body = Body::new(response.consume().expect("first use"));
    Ok(Response { status: response.status(), headers: pairs(&response.headers()), body: Box::new(body) })
}

pub fn serve(handler: impl Fn(Request) -> Result<Response>, incoming: IncomingRequest, reply: ResponseOutparam) {
    let answer = || -> Result<_> {
        let method = match incoming.method() {
            Method::Other(name) => name,
            known => format!("{known:?}").trim_start_matches("Method::").to_uppercase(),
        };
        let mut request = Request::new(&method, incoming.path_with_query().unwrap_or_default());
        request.headers = pairs(&incoming.headers());
        Body::new(incoming.consume().expect("first use")).read_to_end(&mut request.body)?;
        let response = handler(request)?;
        let outgoing = OutgoingResponse::new(fields(&response.headers)?);
        outgoing.set_status_code(response.status).map_err(|()| Error::failed("that is not an HTTP status"))?;
        Ok((outgoing, response.bytes()?))
    };
    match answer() {
        Ok((outgoing, bytes)) => {
            let body = outgoing.body().expect("first use");
            ResponseOutparam::set(reply, Ok(outgoing));
            let _ = write(body, &bytes);
        }
        Err(error) => ResponseOutparam::set(reply, Err(ErrorCode::InternalError(Some(error.to_string())))),
    }
}

fn write(body: OutgoingBody, mut bytes: &[u8]) -> Result<(), StreamError> {
    let stream = body.write().expect("first use");
    while !bytes.is_empty() {
        match stream.check_write()? as usize {
            0 => stream.subscribe().block(),
            room => stream.write(bytes.split_off(..room.min(bytes.len())).expect("within its length"))?,
        }
    }
    drop(stream);
    OutgoingBody::finish(body, None).map_err(|_| StreamError::Closed)
}

fn fields(headers: &[(String, String)]) -> Result<Fields> {
    let entries: Vec<_> = headers.iter().map(|(name, value)| (name.clone(), value.clone().into_bytes())).collect();
    Fields::from_list(&entries).map_err(|error| Error::invalid(format!("a header cannot be sent: {error}")))
}

fn pairs(fields: &Fields) -> Vec<(String, String)> {
    fields.entries().into_iter().map(|(name, value)| (name, String::from_utf8_lossy(&value).into_owned())).collect()
}

/// The host explains its errors in `internal-error`, the one code that carries text.
fn failure(code: ErrorCode) -> Error {
    match code {
        ErrorCode::InternalError(Some(message)) => Error::Failed(message),
        code => Error::failed(code.to_string()),
    }
}

struct Body {
    // Declared first, because a child resource must be dropped before its parent.
    stream: InputStream,
    _body: IncomingBody,
}

impl Body {
    fn new(body: IncomingBody) -> Self {
        Self { stream: body.stream().expect("first use"), _body: body }
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.stream.blocking_read(buffer.len() as u64) {
                Ok(bytes) if bytes.is_empty() && !buffer.is_empty() => {}
                Ok(bytes) => return bytes.as_slice().read(buffer),
                Err(StreamError::Closed) => return Ok(0),
                Err(StreamError::LastOperationFailed(error)) => {
                    let explained = http_error_code(&error).map(|code| failure(code).to_string());
                    return Err(io::Error::other(explained.unwrap_or_else(|| error.to_debug_string())));
                }
            }
        }
    }
}
