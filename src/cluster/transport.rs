//! The two ways to GET a path of an API server.

use bytes::BytesMut;
use http_body_util::BodyExt;
use kube_client::client::Body;

use super::child::Child;
use super::http::{Http, root_cause};
use super::kubectl::{self, Kubectl};
use super::response::{LARGEST_ANSWER, Response, too_large};
use crate::snapshot::{Failure, FailureKind};

pub enum Transport {
    Direct(Box<Http>),
    Kubectl(Box<Kubectl>),
}

/// A streamed response, such as a watch, read line by line.
pub struct Lines {
    source: Source,
    buffer: BytesMut,
}

enum Source {
    Body(Body),
    Kubectl(Child),
}

impl Transport {
    /// kubectl cannot pass `accept` on, so every value of it must allow plain JSON.
    pub async fn get(&self, path: &str, accept: &str) -> Result<Response, Failure> {
        match self {
            Self::Direct(http) => http.get(path, accept).await,
            Self::Kubectl(kubectl) => kubectl.get(path).await,
        }
    }

    pub async fn lines(&self, path: &str, accept: &str) -> Result<Lines, Failure> {
        match self {
            Self::Direct(http) => http.stream(path, accept).await.map(Lines::from),
            Self::Kubectl(kubectl) => {
                Ok(Lines { source: Source::Kubectl(kubectl.stream(path)?), buffer: BytesMut::new() })
            }
        }
    }
}

impl From<Body> for Lines {
    fn from(body: Body) -> Self {
        Self { source: Source::Body(body), buffer: BytesMut::new() }
    }
}

impl Lines {
    pub async fn next(&mut self) -> Result<Option<BytesMut>, Failure> {
        let mut searched = 0;
        loop {
            if let Some(end) = self.buffer[searched..].iter().position(|byte| *byte == b'\n') {
                return Ok(Some(self.buffer.split_to(searched + end + 1)));
            }
            searched = self.buffer.len();
            if searched > LARGEST_ANSWER {
                return Err(too_large());
            }
            let broken =
                |error: &(dyn std::error::Error + 'static)| Failure::new(FailureKind::Unreachable, root_cause(error));
            let chunk = match &mut self.source {
                Source::Body(body) => match body.frame().await {
                    Some(frame) => frame.map_err(|error| broken(&error))?.into_data().unwrap_or_default(),
                    None => return Ok(None),
                },
                Source::Kubectl(child) => match child.chunk().await {
                    Some(chunk) => chunk,
                    None => {
                        let response = kubectl::response(child.output().await.map_err(|error| broken(&error))?)?;
                        return if response.status.is_success() { Ok(None) } else { Err(response.failure()) };
                    }
                },
            };
            self.buffer.extend_from_slice(&chunk);
        }
    }
}
