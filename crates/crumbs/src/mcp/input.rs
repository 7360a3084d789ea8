//! Standard input, less the messages that would take too much memory to parse.

use crumbtrail_model::json::measure;
use rmcp::transport::async_rw::DEFAULT_MAX_LINE_LENGTH;
use serde::Deserialize;
use serde_json::json;
use tokio::io::{
    self, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream,
};

/// The library holds several copies of a message. This is enough for the largest batch of changes.
pub const MAX_VALUES: usize = 30_000;
/// The library drops a deeper message without an answer.
pub const MAX_DEPTH: usize = 127;
/// The method of the request that takes the place of one past a limit, so that its id gets an answer.
pub const PAST_LIMIT: &str = "crumbtrail/past-limit";

/// Must be called on the runtime.
pub fn screened() -> impl AsyncRead {
    let (to_server, from_host) = io::duplex(64 << 10);
    tokio::spawn(pass_on(to_server));
    from_host
}

async fn pass_on(mut server: DuplexStream) -> io::Result<()> {
    #[derive(Deserialize)]
    struct Request {
        id: rmcp::model::RequestId,
    }
    let (mut stdin, mut is_whole) = (BufReader::new(io::stdin()), true);
    loop {
        let mut line = Vec::new();
        // The library refuses a longer line without parsing it.
        let mut bounded = (&mut stdin).take(DEFAULT_MAX_LINE_LENGTH as u64 + 2);
        if bounded.read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        let is_start = std::mem::replace(&mut is_whole, line.ends_with(b"\n"));
        if is_start && bounded.limit() > 0 && is_past_limit(&line) {
            let Ok(Request { id }) = serde_json::from_slice(&line) else {
                continue;
            };
            line = format!(
                "{}\n",
                json!({"jsonrpc": "2.0", "id": id, "method": PAST_LIMIT})
            )
            .into();
        }
        server.write_all(&line).await?;
    }
}

fn is_past_limit(message: &[u8]) -> bool {
    let size = measure(message);
    size.values > MAX_VALUES || size.deepest > MAX_DEPTH
}
