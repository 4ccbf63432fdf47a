//! Raw connections. They carry no secret, so their bytes pass unchanged.

use std::io::ErrorKind;
use std::net::Ipv6Addr;
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use url::{Host, Url};

use crate::dial::Stream;
use crate::{Egress, NetError, Scope};

const MAX_READ: usize = 64 << 10;

pub struct Tcp {
    stream: Stream,
    url: Url,
}

impl Egress {
    pub async fn tcp(&self, scope: &Arc<Scope>, host: &str, port: u16, tls: bool) -> Result<Tcp, NetError> {
        let invalid = |error| NetError::Invalid(format!("its host is not a name or an address: {error}"));
        let host = host.parse::<Ipv6Addr>().map(Host::Ipv6).or_else(|_| Host::parse(host)).map_err(invalid)?;
        let url = Url::parse(&format!("{}://{host}:{port}", if tls { "tls" } else { "tcp" })).map_err(invalid)?;
        let (grant, route) = self.admit(scope, None, &url).await?;
        let stream = scope.using(vec![grant], None, &url, self.dial(&url, &route)).await?;
        Ok(Tcp { stream, url })
    }
}

impl Tcp {
    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), NetError> {
        self.stream.write_all(bytes).await.map_err(|error| NetError::broken(&self.url, &error))?;
        self.stream.flush().await.map_err(|error| NetError::broken(&self.url, &error))
    }

    /// Waits for at least one byte, and returns at most `max`. Empty means the end. Cancel-safe.
    pub async fn read(&mut self, max: usize) -> Result<Vec<u8>, NetError> {
        let mut bytes = vec![0; max.min(MAX_READ)];
        let count = match self.stream.read(&mut bytes).await {
            // Many servers hang up without ending TLS first.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => 0,
            read => read.map_err(|error| NetError::broken(&self.url, &error))?,
        };
        bytes.truncate(count);
        Ok(bytes)
    }
}
