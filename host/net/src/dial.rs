//! Opens a byte stream along a route, for WebSocket and TCP.

use std::error::Error;
use std::io;
use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http_body_util::Empty;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::SocksV5;
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tower_service::Service;
use url::Url;

use crate::error::{chain, place};
use crate::headers::{basic_auth, credentials};
use crate::proxy::Proxy;
use crate::route::{Destination, LookupError, Route, needs_private};
use crate::{Egress, NetError};

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// How long one address has to itself before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(300);

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

pub(crate) type Stream = Box<dyn Duplex>;

type AnyError = Box<dyn Error + Send + Sync>;

impl Egress {
    pub(crate) async fn dial(&self, url: &Url, route: &Route) -> Result<Stream, NetError> {
        self.dial_to(Destination::of(url)?, url, route).await
    }

    pub(crate) async fn dial_to(&self, to: Destination, url: &Url, route: &Route) -> Result<Stream, NetError> {
        if self.0.tape.get().is_some() {
            return Err(NetError::Invalid("a test can record HTTP, but no other connection".into()));
        }
        let open = async {
            let stream = match route {
                Route::Direct { private } => self.connect(&to.name(), to.port, *private).await?,
                Route::Through(proxy) if proxy.0.scheme() == "socks5h" => socks(proxy, &to).await?,
                Route::Through(proxy) => self.tunnel(proxy, &to).await?,
            };
            if to.tls { self.encrypt(stream, to.name()).await } else { Ok(stream) }
        };
        let opened = tokio::time::timeout(CONNECT_TIMEOUT, open).await.unwrap_or_else(|_| Err("timed out".into()));
        opened.map_err(|error| connect_error(url, route, &*error))
    }

    async fn connect(&self, name: &str, port: u16, private: bool) -> Result<Stream, AnyError> {
        let stream = first_to_answer(&self.resolver(private).addresses(name).await?, port).await?;
        stream.set_nodelay(true)?;
        Ok(Box::new(stream))
    }

    pub(crate) async fn encrypt(&self, stream: Stream, name: String) -> Result<Stream, AnyError> {
        let connector = TlsConnector::from(self.tls().await?.clone());
        Ok(Box::new(connector.connect(ServerName::try_from(name)?, stream).await?))
    }

    async fn tunnel(&self, proxy: &Proxy, to: &Destination) -> Result<Stream, AnyError> {
        let mut stream = self.connect(&proxy.host(), proxy.port(), true).await?;
        if proxy.0.scheme() == "https" {
            stream = self.encrypt(stream, proxy.host()).await?;
        }
        let authority = format!("{}:{}", to.host, to.port);
        let mut request = http::Request::connect(&authority).header(HOST, &authority).body(Empty::<Bytes>::new())?;
        request.headers_mut().extend(basic_auth(&proxy.0).map(|value| (PROXY_AUTHORIZATION, value)));

        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection.with_upgrades());
        let response = sender.send_request(request).await?;
        if !response.status().is_success() {
            return Err(format!("the proxy answered {}", response.status()).into());
        }
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await?)))
    }
}

/// Recovers a refusal from inside the error of a connection attempt, or else says what could not be reached.
pub(crate) fn connect_error(url: &Url, route: &Route, error: &(dyn Error + 'static)) -> NetError {
    if chain(error).any(|error| matches!(error.downcast_ref(), Some(LookupError::Private))) {
        return needs_private(url);
    }
    match (error.downcast_ref::<NetError>(), NetError::connect(url, error), route) {
        (Some(error), ..) => error.clone(),
        (_, NetError::Connect { place: target, cause }, Route::Through(proxy)) => {
            NetError::Connect { place: format!("{target} through the proxy {}", place(&proxy.0)), cause }
        }
        (_, error, _) => error,
    }
}

async fn first_to_answer(addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
    if addresses.is_empty() {
        return Err(io::Error::other("the name has no address"));
    }
    let attempts = addresses.iter().zip(0..).map(|(&address, turn)| {
        Box::pin(async move {
            if turn > 0 {
                tokio::time::sleep(HEAD_START * turn).await;
            }
            TcpStream::connect((address, port)).await
        })
    });
    Ok(futures_util::future::select_ok(attempts.collect::<Vec<_>>()).await?.0)
}

async fn socks(proxy: &Proxy, to: &Destination) -> Result<Stream, AnyError> {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    let address = format!("http://{}:{}", proxy.0.host_str().unwrap_or_default(), proxy.port());
    let mut socks = SocksV5::new(address.parse()?, connector);
    if let Some((user, password)) = credentials(&proxy.0) {
        socks = socks.with_auth(user, password);
    }
    Ok(Box::new(socks.call(format!("http://{}:{}", to.host, to.port).parse()?).await?.into_inner()))
}
