//! Finds the Docker engine, and builds the sandbox's image in it.

use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use bollard::query_parameters::{BuildImageOptionsBuilder, InspectImageOptions};
use bollard::{API_DEFAULT_VERSION, Docker, errors::Error};
use futures_util::TryStreamExt;
use openclaw_config::Config;

use super::DockerError;
use crate::settings::SandboxSection;

const ANSWER_LIMIT: Duration = Duration::from_secs(3);
const REQUEST_LIMIT_SECONDS: u64 = 120;

/// The image that `openclaw sandbox setup` builds.
pub const DOCKERFILE: &str = include_str!("Dockerfile");

/// `DOCKER_HOST`, else the first of the usual sockets that exists.
pub fn address(config: &Config) -> Option<String> {
    let usual = || {
        let desktops = ["~/.docker/run/docker.sock", "~/.colima/default/docker.sock", "/var/run/docker.sock"];
        let rootless = config.env().get("XDG_RUNTIME_DIR").map(|folder| PathBuf::from(folder).join("docker.sock"));
        let mut sockets = rootless.into_iter().chain(desktops.map(|path| config.paths().expand_home(path)));
        sockets.find(|socket| socket.exists()).map(|socket| format!("unix://{}", socket.display()))
    };
    config.env().get("DOCKER_HOST").map(String::from).or_else(usual)
}

pub fn is_remote(config: &Config) -> bool {
    address(config).is_some_and(|address| !address.starts_with("unix://"))
}

/// Connects, and agrees on a version of the API.
pub async fn connect(config: &Config) -> Result<Docker, DockerError> {
    let address = address(config).ok_or(DockerError::NoEngine)?;
    let client = match address.split_once("://") {
        Some(("unix", _)) => Docker::connect_with_unix(&address, REQUEST_LIMIT_SECONDS, API_DEFAULT_VERSION),
        Some(("tcp" | "http", _)) if config.env().get("DOCKER_TLS_VERIFY").is_none() => {
            Docker::connect_with_http(&address, REQUEST_LIMIT_SECONDS, API_DEFAULT_VERSION)
        }
        _ => return Err(DockerError::Transport(address)),
    };
    let problem = match tokio::time::timeout(ANSWER_LIMIT, async { client?.negotiate_version().await }).await {
        Ok(Ok(engine)) => return Ok(engine),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it took too long".into(),
    };
    Err(DockerError::Silent { address, problem })
}

pub async fn require_image(engine: &Docker, image: &str) -> Result<(), DockerError> {
    match engine.inspect_image(image, None::<InspectImageOptions>).await {
        Err(Error::DockerResponseServerError { status_code: 404, .. }) => Err(DockerError::NoImage(image.into())),
        found => Ok(found.map(drop)?),
    }
}

/// Builds the image that `agent`'s sandbox uses, passes on the engine's progress, and gives the image's name.
pub async fn build_image(
    config: &Config,
    agent: &str,
    dockerfile: &str,
    mut progress: impl FnMut(&str),
) -> Result<String, DockerError> {
    let image =
        SandboxSection::load(config, agent).map_err(|error| DockerError::Setting(error.to_string()))?.docker.image;
    let engine = connect(config).await?;
    let (mut context, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(dockerfile.len() as u64);
    header.set_mode(0o644);
    context.append_data(&mut header, "Dockerfile", dockerfile.as_bytes()).map_err(Error::from)?;
    let context = bollard::body_full(context.into_inner().map_err(Error::from)?.into());
    let options = BuildImageOptionsBuilder::new().dockerfile("Dockerfile").t(&image).forcerm(true).build();
    let mut steps = pin!(engine.build_image(options, None, Some(context)));
    while let Some(step) = steps.try_next().await? {
        step.stream.iter().for_each(|text| progress(text));
    }
    require_image(&engine, &image).await?;
    Ok(image)
}
