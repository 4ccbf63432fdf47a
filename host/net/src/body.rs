//! Bodies on their way out and in, streamed under their caps.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body::{Body as _, Frame, SizeHint};
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use parking_lot::Mutex;
use url::Url;

use crate::NetError;
use crate::echo::EchoFilter;

pub type Body = UnsyncBoxBody<Bytes, NetError>;

const MAX_REQUEST: u64 = 512 << 20;
const MAX_RESPONSE: u64 = 1024 << 20;

/// How much of a request is kept, to send again after a redirect or to put a secret in.
const MAX_KEPT: u64 = 16 << 20;

type Next = Poll<Option<Result<Frame<Bytes>, NetError>>>;

/// A body that is all there already.
pub fn full(bytes: impl Into<Bytes>) -> Body {
    http_body_util::Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

/// A request's body. It streams, and remembers its start so that it can be sent again.
pub(crate) struct Upload {
    recording: Arc<Mutex<Recording>>,
    /// If the caller said how long it is.
    pub length: Option<u64>,
}

struct Recording {
    /// `None` once it has ended.
    source: Option<Body>,
    /// Everything read so far, or nothing once that is too much.
    kept: Vec<Bytes>,
    size: u64,
    /// Only the newest reader may read: the connection that answered with a redirect may still be asking for more.
    readers: u32,
    failure: Option<NetError>,
}

impl Upload {
    pub fn new(source: Body, declared: Option<u64>) -> Result<Self, NetError> {
        let length = source.size_hint().exact().or(declared);
        check("the request", length.unwrap_or(0), MAX_REQUEST)?;
        let recording = Recording { source: Some(source), kept: Vec::new(), size: 0, readers: 0, failure: None };
        Ok(Self { recording: Arc::new(Mutex::new(recording)), length })
    }

    /// The body from its start.
    pub fn reader(&self) -> Result<Reader, NetError> {
        let mut recording = self.recording.lock();
        check("a request that a redirect asks for again", recording.size, MAX_KEPT)?;
        recording.readers += 1;
        Ok(Reader { recording: self.recording.clone(), number: recording.readers, next: 0, length: self.length })
    }

    pub async fn read_all(&self) -> Result<Vec<u8>, NetError> {
        let (mut reader, mut bytes) = (self.reader()?, Vec::new());
        while let Some(frame) = reader.frame().await {
            bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
            check("a JSON request that takes a secret", bytes.len() as u64, MAX_KEPT)?;
        }
        Ok(bytes)
    }

    /// Why the body could not be read, which the HTTP client would report only as a broken connection.
    pub fn failure(&self) -> Option<NetError> {
        self.recording.lock().failure.clone()
    }
}

impl Recording {
    fn poll_source(&mut self, context: &mut Context<'_>) -> Next {
        while let Some(source) = &mut self.source {
            match ready!(Pin::new(source).poll_frame(context)).transpose()?.map(Frame::into_data) {
                None => self.source = None,
                Some(Err(_trailers)) => {}
                Some(Ok(chunk)) if chunk.is_empty() => {}
                Some(Ok(chunk)) => {
                    self.size += chunk.len() as u64;
                    check("the request", self.size, MAX_REQUEST)?;
                    if self.size <= MAX_KEPT {
                        self.kept.push(chunk.clone())
                    } else {
                        self.kept.clear()
                    }
                    return Poll::Ready(Some(Ok(Frame::data(chunk))));
                }
            }
        }
        Poll::Ready(None)
    }
}

pub(crate) struct Reader {
    recording: Arc<Mutex<Recording>>,
    number: u32,
    next: usize,
    length: Option<u64>,
}

impl http_body::Body for Reader {
    type Data = Bytes;
    type Error = NetError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Next {
        let reader = self.get_mut();
        let mut recording = reader.recording.lock();
        let next = match (&recording.failure, recording.kept.get(reader.next)) {
            _ if recording.readers != reader.number => Some(Err(NetError::Other("the request was redirected".into()))),
            (Some(failure), _) => Some(Err(failure.clone())),
            (_, Some(chunk)) => Some(Ok(Frame::data(chunk.clone()))),
            (_, None) => {
                ready!(recording.poll_source(context)).inspect(|next| recording.failure = next.as_ref().err().cloned())
            }
        };
        reader.next += 1;
        Poll::Ready(next)
    }

    fn is_end_stream(&self) -> bool {
        self.length == Some(0)
    }

    fn size_hint(&self) -> SizeHint {
        self.length.map(SizeHint::with_exact).unwrap_or_default()
    }
}

/// A response's body, with secrets taken out. Trailers are dropped.
pub(crate) struct Download {
    source: Option<reqwest::Body>,
    from: Url,
    filter: Arc<EchoFilter>,
    held: Bytes,
    size: u64,
}

impl Download {
    pub fn new(source: reqwest::Body, from: Url, filter: Arc<EchoFilter>) -> Result<Self, NetError> {
        check("the response", source.size_hint().lower(), MAX_RESPONSE)?;
        Ok(Self { source: Some(source), from, filter, held: Bytes::new(), size: 0 })
    }
}

impl http_body::Body for Download {
    type Data = Bytes;
    type Error = NetError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Next {
        let this = self.get_mut();
        while let Some(source) = &mut this.source {
            let chunk = match ready!(Pin::new(source).poll_frame(context)) {
                Some(Ok(frame)) => {
                    let chunk = frame.into_data().unwrap_or_default();
                    this.size += chunk.len() as u64;
                    check("the response", this.size, MAX_RESPONSE).map(|()| this.filter.stream(&mut this.held, chunk))
                }
                Some(Err(error)) => Err(this.filter.error(NetError::broken(&this.from, &error.without_url()))),
                None => {
                    this.source = None;
                    Ok(std::mem::take(&mut this.held))
                }
            };
            // After a failure what is held may be most of a secret, so it is never passed on.
            let chunk = chunk.inspect_err(|_| this.source = None)?;
            if !chunk.is_empty() {
                return Poll::Ready(Some(Ok(Frame::data(chunk))));
            }
        }
        Poll::Ready(None)
    }
}

fn check(what: &'static str, size: u64, limit: u64) -> Result<(), NetError> {
    if size > limit { Err(NetError::TooLarge { what, limit }) } else { Ok(()) }
}
