//! Titan Text Embeddings V2 on Amazon Bedrock.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::hosted::{Hosted, Protocol};
use super::sigv4::{self, AwsCredentials};
use crate::remote::{Endpoint, Masked, RemoteError, Secret};

const TITAN: &str = "amazon.titan-embed-text-v2:0";
/// Of 256, 512 and 1,024. Every query reads every stored vector, so size is time.
const DIMENSIONS: usize = 512;

/// The two ways to prove who is calling.
#[derive(Clone, Debug)]
pub enum BedrockAuth {
    ApiKey(Secret),
    Signed {
        region: String,
        credentials: AwsCredentials,
    },
}

/// An [`Embedder`](crate::Embedder) for Titan Text Embeddings V2.
#[derive(Debug)]
pub struct BedrockEmbedder {
    hosted: Hosted,
    auth: BedrockAuth,
}

#[derive(Deserialize)]
struct Reply {
    embedding: Vec<f32>,
}

impl BedrockEmbedder {
    /// The public address for an [`Endpoint`]; `None` if `region` is not shaped like a region.
    pub fn url(region: &str) -> Option<String> {
        let plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
        (!region.is_empty() && region.chars().all(plain))
            .then(|| format!("https://bedrock-runtime.{region}.amazonaws.com"))
    }

    pub fn new(endpoint: Endpoint, auth: BedrockAuth) -> Self {
        let model = format!("bedrock/{TITAN}/{DIMENSIONS}");
        let hosted = Hosted { endpoint, model };
        Self { hosted, auth }
    }
}

impl Protocol for BedrockEmbedder {
    const BATCH: usize = 1;

    fn hosted(&self) -> &Hosted {
        &self.hosted
    }

    fn ask(&self, texts: &[Masked]) -> Result<Vec<Vec<f32>>, RemoteError> {
        let endpoint = &self.hosted.endpoint;
        let route = sigv4::percent_encode(&format!("/model/{TITAN}/invoke"));
        let body = json!({
            "inputText": texts[0],
            "dimensions": DIMENSIONS,
            "normalize": true,
        })
        .to_string();
        let headers = match &self.auth {
            BedrockAuth::ApiKey(key) => vec![key.bearer()],
            BedrockAuth::Signed {
                region,
                credentials,
            } => {
                let request = sigv4::Request {
                    region,
                    service: "bedrock",
                    host: endpoint.host(),
                    path: &endpoint.path(&route),
                    body: &body,
                    time: Timestamp::now(),
                };
                sigv4::sign(&request, credentials, Vec::new())
            }
        };
        let reply: Reply = endpoint.post(&route, &headers, &body)?;
        Ok(vec![reply.embedding])
    }
}
