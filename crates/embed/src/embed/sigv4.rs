//! AWS Signature Version 4, for POST requests without a query.
//!
//! `aws-sigv4` 1.7 needs Rust 1.94, and this project builds with 1.89. The tests below hold the
//! signer to AWS's own test suite.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::remote::{Headers, Secret, hex};

/// An AWS access key. The caller finds it; nothing is looked up here.
#[derive(Clone, Debug)]
pub struct AwsCredentials {
    pub access_key_id: String,
    pub secret_access_key: Secret,
    /// Comes with temporary credentials.
    pub session_token: Option<Secret>,
}

pub struct Request<'a> {
    pub region: &'a str,
    pub service: &'a str,
    pub host: &'a str,
    /// As sent, and so already percent-encoded.
    pub path: &'a str,
    pub body: &'a str,
    pub time: Timestamp,
}

/// Adds the headers that sign `request`. Those given are signed too, and have lower-case names.
pub fn sign(request: &Request, credentials: &AwsCredentials, mut headers: Headers) -> Headers {
    let time = request.time.strftime("%Y%m%dT%H%M%SZ").to_string();
    let day = request.time.strftime("%Y%m%d").to_string();
    headers.push(("host", request.host.to_owned()));
    headers.push(("x-amz-date", time.clone()));
    if let Some(token) = &credentials.session_token {
        headers.push(("x-amz-security-token", token.expose().to_owned()));
    }
    headers.sort();

    let names: Vec<&str> = headers.iter().map(|(name, _)| *name).collect();
    let names = names.join(";");
    let lines: String = headers.iter().map(|(n, v)| format!("{n}:{v}\n")).collect();
    // Every service but S3 wants the path encoded a second time.
    let path = percent_encode(request.path);
    let canonical = format!("POST\n{path}\n\n{lines}\n{names}\n{}", sha256(request.body));

    let scope = [&day, request.region, request.service, "aws4_request"];
    let secret = format!("AWS4{}", credentials.secret_access_key.expose());
    let key = scope
        .iter()
        .fold(secret.into_bytes(), |key, part| hmac(&key, part));
    let scope = scope.join("/");
    let to_sign = format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", sha256(&canonical));
    let authorization = format!(
        "AWS4-HMAC-SHA256 Credential={}/{scope}, SignedHeaders={names}, Signature={}",
        credentials.access_key_id,
        hex(&hmac(&key, &to_sign)),
    );
    headers.push(("authorization", authorization));
    headers
}

pub fn percent_encode(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~')
        .remove(b'/');
    utf8_percent_encode(path, ESCAPED).to_string()
}

fn sha256(text: &str) -> String {
    hex(&Sha256::digest(text))
}

fn hmac(key: &[u8], text: &str) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(text).finalize().into_bytes().to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Signs with the constants of AWS's Signature Version 4 test suite.
    fn authorization(path: &str, headers: Headers, body: &str, token: Option<&str>) -> String {
        let credentials = AwsCredentials {
            access_key_id: "AKIDEXAMPLE".to_owned(),
            secret_access_key: Secret::new("wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"),
            session_token: token.map(Secret::new),
        };
        let request = Request {
            region: "us-east-1",
            service: "service",
            host: "example.amazonaws.com",
            path,
            body,
            time: "2015-08-30T12:36:00Z".parse().unwrap(),
        };
        sign(&request, &credentials, headers).pop().unwrap().1
    }

    fn expected(names: &str, signature: &str) -> String {
        format!(
            "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, \
             SignedHeaders={names}, Signature={signature}"
        )
    }

    #[test]
    fn aws_vector_post_vanilla() {
        let signature = "5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b";
        assert_eq!(
            authorization("/", vec![], "", None),
            expected("host;x-amz-date", signature)
        );
    }

    #[test]
    fn aws_vector_post_header_key_sort() {
        let signature = "c5410059b04c1ee005303aed430f6e6645f61f4dc9e1461ec8f8916fdf18852c";
        assert_eq!(
            authorization("/", vec![("my-header1", "value1".to_owned())], "", None),
            expected("host;my-header1;x-amz-date", signature)
        );
    }

    #[test]
    fn aws_vector_post_x_www_form_urlencoded() {
        let form = (
            "content-type",
            "application/x-www-form-urlencoded".to_owned(),
        );
        let signature = "ff11897932ad3f4e8b18135d722051e5ac45fc38421b1da7b9d196a0fe09473a";
        assert_eq!(
            authorization("/", vec![form], "Param1=value1", None),
            expected("content-type;host;x-amz-date", signature)
        );
    }

    /// The suite has no POST with an encoded path, so this signature is botocore's.
    #[test]
    fn an_encoded_path_and_a_session_token_sign_as_in_botocore() {
        let signature = "2b1696057c44ccfcf896aeaf9fbaee710a87992011ea8480e8671320957c1dc0";
        assert_eq!(
            authorization("/model/titan-v2%3A0/invoke", vec![], "{}", Some("token")),
            expected("host;x-amz-date;x-amz-security-token", signature)
        );
    }
}
