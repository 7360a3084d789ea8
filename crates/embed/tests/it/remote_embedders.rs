use crumbtrail_embed::{
    AwsCredentials, BedrockAuth, BedrockEmbedder, EmbedError, Embedder, Embedding, Endpoint,
    MemoryCorpus, Network, OpenAiEmbedder, Prior, Query, Secret, rank,
};
use serde_json::{Value, json};

use crate::stand_in::{Reply, StandIn};

fn list(items: &[(usize, Value)]) -> Reply {
    let data: Vec<Value> = items
        .iter()
        .map(|(index, v)| json!({ "object": "embedding", "index": index, "embedding": v }))
        .collect();
    Reply::json(&json!({ "object": "list", "data": data }))
}

fn titan() -> Reply {
    Reply::json(&json!({ "embedding": [0.6, 0.8], "inputTextTokenCount": 3 }))
}

#[test]
fn openai_gets_masked_text_and_may_answer_out_of_order() {
    let server = StandIn::playing([list(&[(1, json!([0.0, 1.0])), (0, json!([1.0, 0.0]))])]);
    let embedder = OpenAiEmbedder::new(server.endpoint("/v1/"), "small", Some(Secret::new("k\n")));

    let vectors = embedder.embed(&["password hunter2", "two"]).unwrap();

    assert_eq!(vectors, [[1.0, 0.0], [0.0, 1.0]]);
    assert!(!embedder.is_offline());
    let request = &server.requests()[0];
    assert_eq!(request.path, "/v1/embeddings");
    assert_eq!(request.headers["authorization"], "Bearer k");
    assert_eq!(request.body["model"], "small");
    assert_eq!(request.body["input"], json!(["password [masked]", "two"]));
}

#[test]
fn unusable_vectors_are_an_error() {
    let one = || (0, json!([1.0, 0.0]));
    for reply in [
        list(&[one()]),
        list(&[one(), one()]),
        list(&[one(), (1, json!([1.0]))]),
        list(&[one(), (1, json!([0.0, 0.0]))]),
        list(&[one(), (1, json!([1e300, 0.0]))]),
        Reply::new(200, &[], "<html>"),
    ] {
        let embedder = OpenAiEmbedder::new(StandIn::playing([reply]).endpoint(""), "small", None);
        assert!(Embedding::of(&embedder, &["one", "two"]).is_err());
    }
}

#[test]
fn bedrock_takes_an_api_key() {
    let throttled = Reply::new(
        429,
        &["retry-after: 0"],
        r#"{"message":"Too many requests"}"#,
    );
    let server = StandIn::playing([throttled, titan()]);
    let embedder = BedrockEmbedder::new(server.endpoint(""), BedrockAuth::ApiKey(Secret::new("k")));

    assert_eq!(embedder.embed(&["hunter2"]).unwrap(), [[0.6, 0.8]]);

    let request = &server.requests()[1];
    assert_eq!(request.path, "/model/amazon.titan-embed-text-v2%3A0/invoke");
    assert_eq!(request.headers["authorization"], "Bearer k");
    let body = json!({ "inputText": "[masked]", "dimensions": 512, "normalize": true });
    assert_eq!(request.body, body);
}

#[test]
fn bedrock_signs_with_credentials_and_shows_them_nowhere() {
    let denied = Reply::new(403, &[], r#"{"Message":"No access to this model"}"#);
    let server = StandIn::playing([titan(), denied]);
    let auth = BedrockAuth::Signed {
        region: "eu-west-1".to_owned(),
        credentials: AwsCredentials {
            access_key_id: "AKIDEXAMPLE".to_owned(),
            secret_access_key: Secret::new("s3cr3t"),
            session_token: Some(Secret::new("t0k3n")),
        },
    };
    let embedder = BedrockEmbedder::new(server.endpoint(""), auth);

    let error: EmbedError = embedder.embed(&["one", "two"]).unwrap_err();

    assert!(
        error
            .to_string()
            .ends_with("403: No access to this model (check the key)")
    );
    let headers = &server.requests()[0].headers;
    let signed = format!(
        "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/{}/eu-west-1/bedrock/aws4_request, \
         SignedHeaders=host;x-amz-date;x-amz-security-token, Signature=",
        &headers["x-amz-date"][..8]
    );
    assert!(headers["authorization"].starts_with(&signed));
    assert_eq!(format!("http://{}", headers["host"]), server.url);
    assert_eq!(headers["x-amz-security-token"], "t0k3n");
    let debug = format!("{embedder:?}");
    assert!(!debug.contains("s3cr3t") && !debug.contains("t0k3n"));
}

#[test]
fn a_region_cannot_name_another_host() {
    let url = BedrockEmbedder::url("us-east-1").unwrap();
    assert_eq!(url, "https://bedrock-runtime.us-east-1.amazonaws.com");
    assert_eq!(BedrockEmbedder::url("example.org/"), None);
}

#[test]
fn a_model_that_finds_everything_similar_is_held_to_its_own_baseline() {
    // Any two of these have a cosine of 0.8.
    let axis = |n: usize| {
        json!(
            (0..5)
                .map(|i| if i == 4 { 2 } else { i32::from(i == n) })
                .collect::<Vec<_>>()
        )
    };
    let server = StandIn::playing([
        list(&[(0, axis(0)), (1, axis(1))]),
        list(&[(0, axis(1))]),
        list(&[0, 1, 2, 3].map(|n| (n, axis(n)))),
    ]);
    let embedder = OpenAiEmbedder::new(server.endpoint(""), "crowded", None);
    let mut corpus = MemoryCorpus::default();
    for embedding in Embedding::of(&embedder, &["one", "two"]).unwrap() {
        corpus.add("", Prior::Current, Some(embedding));
    }
    let mut query = Query::new("second");
    query.add_meaning(&embedder).unwrap();

    let Ok(hits) = rank(&corpus, &query, 2);
    let verdicts: Vec<_> = hits.iter().map(|hit| (hit.id, hit.weak)).collect();
    assert_eq!(verdicts, [(1, false), (0, true)]);
}

#[test]
fn a_secret_that_spans_chunks_is_masked_whole() {
    let mask = |text: &str| text.replace("BEGIN\n\nEND", "[masked]");
    let server = StandIn::playing([titan()]);
    let endpoint = Endpoint::new(&server.url, mask, &Network::default()).unwrap();
    let embedder = BedrockEmbedder::new(endpoint, BedrockAuth::ApiKey(Secret::new("k")));

    let embeddings = Embedding::of(&embedder, &["BEGIN\n\nEND"]).unwrap();

    let sent: Vec<_> = server
        .requests()
        .iter()
        .map(|r| r.body["inputText"].clone())
        .collect();
    assert_eq!(sent, ["[masked]"]);
    assert_eq!(embeddings[0].vectors().len(), 1);
}
