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
/// The method of the request that takes the place of one with more, so that its id gets an answer.
pub const TOO_MANY_VALUES: &str = "crumbtrail/too-many-values";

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
        if is_start && bounded.limit() > 0 && measure(&line).values > MAX_VALUES {
            let Ok(Request { id }) = serde_json::from_slice(&line) else {
                continue;
            };
            line = format!(
                "{}\n",
                json!({"jsonrpc": "2.0", "id": id, "method": TOO_MANY_VALUES})
            )
            .into();
        }
        server.write_all(&line).await?;
    }
}
