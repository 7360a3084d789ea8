//! Titan Text Embeddings V2 on Amazon Bedrock.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::sigv4::{self, AwsCredentials};
use super::{EmbedError, Embedder};
use crate::remote::{Endpoint, Secret};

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

/// Titan Text Embeddings V2. It takes one text a request.
#[derive(Debug)]
pub struct BedrockEmbedder {
    endpoint: Endpoint,
    auth: BedrockAuth,
    model: String,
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
        Self {
            endpoint,
            auth,
            model: format!("bedrock/{TITAN}/{DIMENSIONS}"),
        }
    }

    fn embed_one(&self, text: &str) -> Result<Vec<f32>, EmbedError> {
        let route = sigv4::percent_encode(&format!("/model/{TITAN}/invoke"));
        let body = json!({
            "inputText": self.endpoint.mask(text),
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
                    host: self.endpoint.host(),
                    path: &self.endpoint.path(&route),
                    body: &body,
                    time: Timestamp::now(),
                };
                sigv4::sign(&request, credentials, Vec::new())
            }
        };
        let reply: Reply = self.endpoint.post(&route, &headers, &body)?;
        Ok(reply.embedding)
    }
}

impl Embedder for BedrockEmbedder {
    fn model(&self) -> &str {
        &self.model
    }

    fn is_offline(&self) -> bool {
        false
    }

    fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.endpoint.mask(text).into_string().into()
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedError> {
        texts.iter().map(|text| self.embed_one(text)).collect()
    }
}
